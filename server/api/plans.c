/* What to measure: POST /v1/plans and /v1/models/{id}/suggest. */
#include "formats/write/json.h"
#include "formats/write/points.h"
#include "formats/write/xlsx.h"
#include "schema/dataset.h"
#include "schema/operations/plan.h"
#include "server/api/handlers.h"
#include "server/api/resources.h"
#include "server/api/upload.h"

enum { AS_JSON, AS_CSV, AS_XLSX };
static const char *const FORMATS[] = {"json", "csv", "xlsx", NULL};

enum { MAX_LISTED_POINTS = 100000 };

/* NULL if the member is absent, or after a fault. */
static Table *read_list(Fields *body, const char *name)
{
    json_t *points = fields_array(body, name, MAX_LISTED_POINTS);
    if (!points || (json_array_size(points) == 0 &&
                    !fields_refuse(body, name, "is empty. Give some points, or leave it out.")))
        return NULL;
    g_auto(Report) report = report_new(body->fault);
    Table *table = read_points(points, &(ReadOptions){0}, &report);
    if (!table)
        g_snprintf(body->fault->pointer, sizeof body->fault->pointer, "/%s", name);
    return table;
}

static bool reply_plan(Request *request, const PlanRequest *asked, int format, const char *stem)
{
    SCRATCH(scratch);
    Plan plan;
    if (!request_afford(request, plan_seconds(asked), "Ask for fewer points at a time.") ||
        !plan_choose(asked, &plan, &request->context, &scratch, &request->fault))
        return false;
    g_autoptr(Table) table =
        (format == AS_JSON ? plan_points : plan_sheet)(asked, &plan, &request->context, &request->fault);
    if (!table)
        return false;
    if (format == AS_CSV)
        return reply_points_csv(request, stem, table);
    if (format == AS_XLSX) {
        g_autoptr(GString) workbook = g_string_new(NULL);
        return points_write_xlsx(workbook, stem, table, &request->fault) &&
               reply_download(request, XLSX_MEDIA_TYPE, stem, "xlsx", g_steal_pointer(&workbook));
    }
    GString *body = g_string_new("{");
    g_autoptr(json_t) mape_pct = json_number_or_null(plan.present_mape_pct);
    json_append(json_key(body, "expected_mape_pct"), mape_pct);
    g_autoptr(json_t) full_load = curve_json(&asked->space.domain->engine.full_load);
    json_append(json_key(body, "full_load"), full_load);
    points_append_json(json_key(body, "points"), table, 0, table->rows);
    return reply_text(request, TYPE_JSON, g_string_append(body, "}\n"));
}

bool plans_suggest(Request *request)
{
    int format = fields_choice(&request->query, "format", FORMATS, AS_JSON);
    g_autoptr(Cached) model =
        fields_finish(&request->query) ? resource_load(request, KIND_MODEL, request->id) : NULL;
    g_autoptr(json_t) json = model ? request_json(request) : NULL;
    Fields body = fields_of_json(json, &request->fault);
    g_autoptr(Table) candidates = read_list(&body, "candidates");
    g_autoptr(Table) focus = read_list(&body, "focus");
    SCRATCH(scratch);
    PlanRequest asked;
    return model && request->fault.kind == FAULT_NONE &&
           suggest_request_read(&asked, &body, &(PlanTables){candidates, focus}, model->model, &scratch) &&
           reply_plan(request, &asked, format, "suggestions");
}

bool plans_create(Request *request)
{
    int format = fields_choice(&request->query, "format", FORMATS, AS_JSON);
    g_autoptr(json_t) json = fields_finish(&request->query) ? request_json(request) : NULL;
    Fields body = fields_of_json(json, &request->fault);
    const char *prior_id = fields_text(&body, "prior", NULL);
    g_autoptr(Cached) prior = prior_id ? resource_load(request, KIND_MODEL, prior_id) : NULL;
    g_autoptr(Table) candidates = read_list(&body, "candidates");
    g_autoptr(Table) focus = read_list(&body, "focus");
    g_autoptr(Dataset) stated = dataset_begin(&body, NULL, false);
    g_auto(Report) report = report_new(&request->fault);
    upload_add_curve(stated, false, NULL, &body, 0, &report);
    SCRATCH(scratch);
    PlanRequest asked;
    return request->fault.kind == FAULT_NONE &&
           plan_request_read(&asked, &body, &(PlanTables){candidates, focus}, &stated->engine,
                             prior ? prior->model : NULL, &scratch) &&
           reply_plan(request, &asked, format, "plan");
}
