// Swagger UI over openapi.yaml, signed in with the page's key if there is one.

import { storedKey } from "./key.js";

/** @typedef {{preauthorizeApiKey(scheme: string, key: string): void}} Reference */
/** @type {(options: Json) => Reference} */
const createReference = Reflect.get(window, "SwaggerUIBundle");

const reference = createReference({
  url: "openapi.yaml",
  dom_id: "#reference",
  deepLinking: true,
  syntaxHighlight: false, // it takes minutes over a long answer, and then overflows the stack
  validatorUrl: null, // it would send the document's address to a third party
  onComplete() {
    const key = storedKey();
    if (key) reference.preauthorizeApiKey("key", key);
  },
});
