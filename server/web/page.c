#include "server/web/page.h"

static const char page_policy[] = POLICY_COMMON "script-src 'self'; style-src 'self' " EMPTY_STYLE
                                                "; connect-src 'self'; img-src 'self' data: blob:; "
                                                "frame-ancestors 'none'";

static const char *content_type_of(const char *name)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".txt", "text/plain; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".csv", TYPE_CSV},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (g_str_has_suffix(name, types[i].suffix))
            return types[i].type;
    return NULL;
}

static bool reply_page(Request *request, const char *name)
{
    reply_header(request, "Content-Security-Policy", page_policy);
    return reply_embedded(request, TYPE_HTML, embedded_find(name));
}

bool page_home(Request *request)
{
    return reply_page(request, "index.html");
}

bool page_docs(Request *request)
{
    return reply_page(request, "docs.html");
}

/* The reference's links are relative, so it cannot be served from this address too. */
bool page_docs_folder(Request *request)
{
    reply_header(request, "Location", "../docs");
    request->reply.status = 308;
    return true;
}

bool page_openapi(Request *request)
{
    return reply_embedded(request, "application/yaml", embedded_find("openapi.yaml"));
}

bool page_asset(Request *request)
{
    g_autofree char *name = g_strconcat("assets/", request->id, NULL);
    const char *content_type = content_type_of(name);
    const Embedded *file = embedded_find(name);
    if (!file || !content_type)
        return fault_set(&request->fault, FAULT_NOT_FOUND, "The page has no asset of that name.");

    g_autofree char *packed_name = g_strconcat(name, ".gz", NULL);
    const Embedded *packed = embedded_find(packed_name);
    if (packed && request_accepts_gzip(request)) {
        reply_header(request, "Content-Encoding", "gzip");
        file = packed;
    }
    return reply_embedded(request, content_type, file);
}
