/* The page, the API's reference and their assets: open routes that serve what cmake/Page.cmake built in. */
#pragma once

#include "server/http/request.h"

Handler page_home, page_docs, page_docs_folder, page_openapi, page_asset;

/* What the content security policies of the page and of the reports have in common. */
/* Plotly adds an empty style element and fills it through the object model. This is the hash of nothing. */
#define EMPTY_STYLE "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
/* The only other style attributes that it writes, for bold text and on a heat map's image. */
#define BOLD_STYLE "'sha256-wkY2X5hecQzbhnFCqvTpwrUJ1f4X8LH5WFjYUzv1wmU='"
#define PIXELATED_STYLE "'sha256-AR/cKIZjWPcPmBUPDA6oti9XBiTbJvz0Cro2J1VzzS8='"

#define POLICY_COMMON                                                                                        \
    "default-src 'none'; base-uri 'none'; form-action 'none'; style-src-attr 'unsafe-hashes' " EMPTY_STYLE   \
    " " BOLD_STYLE " " PIXELATED_STYLE "; "
