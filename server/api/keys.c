#include "server/api/handlers.h"
#include "server/api/resources.h"

bool keys_create(Request *request)
{
    g_autoptr(json_t) body = request_json(request);
    Fields fields = fields_of_json(body, &request->fault);
    fields_require(&fields, "name");
    fields_require(&fields, "role");
    const char *name = fields_text(&fields, "name", NULL);
    const char *role = key_roles[fields_choice(&fields, "role", key_roles, 0)];
    const Retry *retry = request_retry(request);
    if (!fields_finish(&fields))
        return false;

    char key[KEY_SIZE];
    key_generate(key);
    Hash hash = hash_of(key, strlen(key));
    json_t *created = store_key_insert(request->service->database, name, role, &hash, retry, &request->fault);
    if (!created)
        return false;
    json_object_set_new(created, "key", json_string(key));
    return reply_json(request, 201, created);
}

bool keys_list(Request *request)
{
    Page page = page_read(&request->query);
    json_t *list = fields_finish(&request->query)
                       ? store_key_list(request->service->database, &page, &request->fault)
                       : NULL;
    return list && reply_json(request, 200, list);
}

bool keys_delete(Request *request)
{
    if (!store_key_delete(request->service->database, request->id, &request->fault))
        return false;
    keyring_forget(request->service->keyring);
    return reply_no_content(request);
}
