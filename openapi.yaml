openapi: 3.1.0
info:
  title: bsfcd
  version: 2.0.0
  description: |
    Turns engine test-bench measurements into maps of brake-specific fuel consumption (BSFC):
    upload a **data set**, train a **model** on it, then ask the model for **answers**.

    - Every `/v1` route needs `Authorization: Bearer KEY`. A read key may not upload, train or delete.
    - A name carries its unit: `speed_rpm`, `torque_nm`, `power_kw`, `bmep_bar`, `fuel_g_h`, `bsfc_g_kwh`.
      Any other column keeps its header, in snake case. A load may be given as torque, power or, if the data
      set has a displacement, BMEP.
    - An unknown member or parameter is an error. A null member counts as absent.
    - A body's kind is told by its content, whatever its `Content-Type`. It may have 64 MiB, or 16 MiB as JSON,
      and may be sent with `Content-Encoding: gzip`.
    - Data sets and models never change once made, but for their names and tags.
    - Every response has an `X-Request-Id`, which the log repeats. A request may bring its own.
servers: [{url: .}]
security: [{key: []}]
tags:
  - {name: Data sets, description: Measurements in canonical units.}
  - {name: Models, description: Training is a job.}
  - {name: Answers, description: What a model that is ready can tell.}
  - {name: Benchmarks, description: Methods compared on the same splits.}
  - {name: Keys, description: For the administrator only.}
  - {name: Service, description: "Health, metrics and the page."}

paths:
  /v1/datasets:
    post:
      operationId: createDataset
      tags: [Data sets]
      summary: Upload measurements, or revise a data set
      description: |
        A delimited text file, XLSX workbook or MAT file as it was saved, or JSON points: at most 1,000,000 rows, 512
        columns and 20 million cells. Quantities that follow from the others are derived. Options go in the
        query, the form or the JSON body. An ambiguous file gets a 422 whose `option` says what to add.
      parameters:
        - {name: name, in: query, schema: {$ref: "#/components/schemas/Text"}}
        - {name: displacement_l, in: query, schema: {$ref: "#/components/schemas/Displacement"}}
        - {name: strokes, in: query, schema: {$ref: "#/components/schemas/Strokes"}}
        - {name: fuel_density_kg_l, in: query, schema: {$ref: "#/components/schemas/FuelDensity"}}
        - {name: fuel_lhv_mj_kg, in: query, schema: {$ref: "#/components/schemas/HeatingValue"}}
        - {name: idle_rpm, in: query, schema: {$ref: "#/components/schemas/IdleSpeed"}}
        - {name: cylinders, in: query, schema: {$ref: "#/components/schemas/Cylinders"}}
        - {name: rated_power_kw, in: query, schema: {$ref: "#/components/schemas/RatedPower"}}
        - {name: reference_torque_nm, in: query, schema: {$ref: "#/components/schemas/ReferenceTorque"}}
        - {name: speed_rpm, in: query, schema: {$ref: "#/components/schemas/TableSpeed"}}
        - {name: correction_factor, in: query, schema: {$ref: "#/components/schemas/CorrectionFactor"}}
        - {name: settings, in: query, description: "Columns that are settings, comma-separated.", schema: {type: string}}
        - {name: responses, in: query, description: "Columns that are responses, comma-separated.", schema: {type: string}}
        - {name: groups, in: query, description: "Columns that are groups, comma-separated.", schema: {type: string}}
        - {name: notes, in: query, description: "Columns that are notes, comma-separated.", schema: {type: string}}
        - {name: exclude, in: query, description: "Rows that no model uses, comma-separated.", schema: {type: string}}
        - {name: tags, in: query, description: Comma-separated., schema: {type: string}}
        - name: revises
          in: query
          description: |
            In place of a table, the id of a data set whose measurements are taken with the other options changed.
            An empty value takes an option back.
          schema: {type: string}
        - name: inputs
          in: query
          description: The columns that models use by default, comma-separated, or `all`.
          schema: {type: string}
        - name: extends
          in: query
          description: The id of a data set whose rows come first, and whose engine facts are the defaults.
          schema: {type: string}
        - {name: full_load, in: query, description: "A curve, as JSON.", schema: {type: string}}
        - {name: motoring, in: query, description: "A curve, as JSON.", schema: {type: string}}
        - $ref: "#/components/parameters/Columns"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/Block"
        - $ref: "#/components/parameters/MatrixRows"
        - $ref: "#/components/parameters/Decimal"
        - $ref: "#/components/parameters/Encoding"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                file: {$ref: "#/components/schemas/File"}
                full_load: {$ref: "#/components/schemas/File"}
                motoring: {$ref: "#/components/schemas/File"}
          application/json:
            schema: {oneOf: [{$ref: "#/components/schemas/NewDataset"}, {$ref: "#/components/schemas/GivenPoints"}]}
            example:
              name: Nine synthetic points
              displacement_l: 1.5
              points:
                - {speed_rpm: 1500, torque_nm: 40, bsfc_g_kwh: 295}
                - {speed_rpm: 1500, torque_nm: 90, bsfc_g_kwh: 243}
                - {speed_rpm: 1500, torque_nm: 140, bsfc_g_kwh: 238}
                - {speed_rpm: 2500, torque_nm: 40, bsfc_g_kwh: 298}
                - {speed_rpm: 2500, torque_nm: 90, bsfc_g_kwh: 239}
                - {speed_rpm: 2500, torque_nm: 140, bsfc_g_kwh: 226}
                - {speed_rpm: 4000, torque_nm: 40, bsfc_g_kwh: 318}
                - {speed_rpm: 4000, torque_nm: 90, bsfc_g_kwh: 250}
                - {speed_rpm: 4000, torque_nm: 140, bsfc_g_kwh: 233}
          text/csv:
            schema: {type: string}
            example: |
              Speed [rpm];Torque [Nm];Fuel flow [kg/h]
              1500;40;1,85
              1500;140;5,23
              2500;90;5,63
              4000;40;5,33
              4000;140;13,66
          application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
      responses:
        "201":
          description: Stored.
          headers: {Location: {$ref: "#/components/headers/Location"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Dataset"}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listDatasets
      tags: [Data sets]
      summary: List data sets
      parameters:
        - $ref: "#/components/parameters/Search"
        - name: latest
          in: query
          description: Leaves out those that were revised or extended.
          schema: {type: boolean, default: false}
        - {name: dataset, in: query, description: Only those that revise or extend this one., schema: {type: string}}
        - {name: history, in: query, description: Only this one and all its earlier and later revisions., schema: {type: string}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Dataset"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/datasets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getDataset
      tags: [Data sets]
      summary: Show a data set
      responses:
        "200":
          description: What was read, and how.
          content: {application/json: {schema: {$ref: "#/components/schemas/Dataset"}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: renameDataset
      tags: [Data sets]
      summary: Change a data set's name or tags
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Labels"}
            example: {name: After the new turbocharger, tags: [E10, cell 4]}
      responses:
        "200":
          description: Changed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Dataset"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteDataset
      tags: [Data sets]
      summary: Delete a data set
      parameters:
        - name: cascade
          in: query
          description: Deletes the models and benchmarks that were trained or tested on it too. Without this, a 409 lists them.
          schema: {type: boolean, default: false}
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/datasets/{id}/points:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getPoints
      tags: [Data sets]
      summary: Read a data set's points
      parameters:
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/Cursor"
        - name: limit
          in: query
          description: By default 10,000 as JSON, and all as CSV.
          schema: {type: integer, minimum: 1, maximum: 10000}
        - name: sample
          in: query
          description: Only this many rows, evenly spread.
          schema: {type: integer, minimum: 1, maximum: 10000}
      responses:
        "200":
          description: In the file's order.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [points, next]
                properties:
                  points: {type: array, items: {$ref: "#/components/schemas/MeasuredPoint"}}
                  next: {$ref: "#/components/schemas/Next"}
            text/csv: {schema: {type: string}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/datasets/{id}/file:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getDatasetFile
      tags: [Data sets]
      summary: Download the file that was uploaded
      description: After `extends`, the latest one. Release 1.0.0 kept none, which gives a 404.
      responses:
        "200":
          description: Byte for byte.
          headers: {Content-Disposition: {$ref: "#/components/headers/ContentDisposition"}}
          content: {application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/units:
    get:
      operationId: listUnits
      tags: [Data sets]
      summary: List the names that col.NAME takes
      responses:
        "200":
          description: Each quantity in each of its units.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, suffixes, next]
                properties:
                  suffixes:
                    description: The endings that give a name its unit. The longest one that fits counts.
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [suffix, unit]
                      properties: {suffix: {type: string, examples: [_g_kwh]}, unit: {type: string}}
                  items: {type: array, items: {$ref: "#/components/schemas/Unit"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/methods:
    get:
      operationId: listMethods
      tags: [Models]
      summary: List the methods, with their parameters, defaults and ranges
      responses:
        "200":
          description: The default comes first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Method"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models:
    post:
      operationId: createModel
      tags: [Models]
      summary: Train a model, or make one from its file
      description: |
        A request to train is checked before it is queued. A model's file is told by its content, whatever the
        Content-Type, and gives a ready model at once.
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewModel"}
            examples:
              default: {summary: The default method, value: {dataset: DATASET_ID}}
              forest:
                summary: A forest with parameters
                value: {dataset: DATASET_ID, method: rf, params: {trees: 50, degree: 2}, seed: 1}
              cleaned: {summary: Without two rows, value: {dataset: DATASET_ID, exclude: [3, 7]}}
          application/vnd.bsfcd.model:
            schema: {type: string, format: binary}
      responses:
        "201":
          description: The job ended within the wait, as `ready` or `failed`; or the file was taken.
          headers: {Location: {$ref: "#/components/headers/Location"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
        "202":
          description: Queued or running.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Retry-After: {$ref: "#/components/headers/RetryAfter"}
          content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listModels
      tags: [Models]
      summary: List models
      parameters:
        - $ref: "#/components/parameters/Search"
        - $ref: "#/components/parameters/OfDataset"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Model"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getModel
      tags: [Models]
      summary: Show a model, or wait for it
      parameters: [{$ref: "#/components/parameters/Prefer"}]
      responses:
        "200":
          description: The model, in any status.
          content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: renameModel
      tags: [Models]
      summary: Change a model's name or tags
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Labels"}
            example: {name: After the new turbocharger, tags: [E10, cell 4]}
      responses:
        "200":
          description: Changed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteModel
      tags: [Models]
      summary: Cancel or delete a model
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/file:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getModelFile
      tags: [Models]
      summary: Download a model as one file
      description: "`POST /v1/models` makes the model again from it, on this release or a later one."
      responses:
        "200":
          description: The model, with its validation and its training points.
          content: {application/vnd.bsfcd.model: {schema: {type: string, format: binary}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/residuals:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getResiduals
      tags: [Models]
      summary: Read each row's held-out error
      description: A model that was not validated has none, which is a 409.
      parameters:
        - $ref: "#/components/parameters/Format"
        - {name: response, in: query, description: One of the targets; by default the first., schema: {type: string}}
        - name: sample
          in: query
          description: Only this many rows, evenly spread, and every outlier besides.
          schema: {type: integer, minimum: 1}
      responses:
        "200":
          description: The loaded rows that were tested.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [points]
                properties:
                  points: {type: array, items: {$ref: "#/components/schemas/Residual"}}
            text/csv: {schema: {type: string}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/predict:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: predictPoint
      tags: [Answers]
      summary: Predict a point
      parameters:
        - name: inputs
          in: query
          required: true
          description: Each input by its name, as in `?speed_rpm=2500&torque_nm=120`.
          schema: {$ref: "#/components/schemas/Values"}
          example: {speed_rpm: 2500, torque_nm: 120}
      responses:
        "200":
          description: The prediction.
          content: {application/json: {schema: {$ref: "#/components/schemas/Prediction"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: predictPoints
      tags: [Answers]
      summary: Predict many points
      description: Other columns of the data set may come along, and in a file any column.
      parameters:
        - name: format
          in: query
          description: By default JSON for JSON, and CSV for a file.
          schema: {type: string, enum: [json, csv]}
        - $ref: "#/components/parameters/Columns"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/MatrixRows"
        - $ref: "#/components/parameters/Decimal"
        - $ref: "#/components/parameters/Encoding"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/GivenTable"}
            example: {points: [{speed_rpm: 2500, torque_nm: 120}, {speed_rpm: 3000, power_kw: 30}]}
          text/csv:
            schema: {type: string}
            example: "speed_rpm,torque_nm\n2500,120\n3000,80\n"
          multipart/form-data: {schema: {$ref: "#/components/schemas/FileForm"}}
          application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
      responses:
        "200":
          description: In order. CSV keeps the given columns; one whose name clashes gets `given_` before it.
          headers: {Table-Warnings: {$ref: "#/components/headers/TableWarnings"}}
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [predictions]
                properties:
                  predictions: {type: array, items: {$ref: "#/components/schemas/Prediction"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/map:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getMap
      tags: [Answers]
      summary: Get the map, as JSON or as a file
      description: At most 1,000,000 cells. Every input that is not an axis must be fixed.
      parameters:
        - name: format
          in: query
          description: |
            `csv` is a matrix, `csv_long` a row for each cell, and `html` a report in one file. These are always
            filled: `dcm` (calibration tools), `c` (one C99 file), `fmu` (FMI 2.0), `mat` (Simulink, ADVISOR, ALPHA),
            `m` (ADVISOR's script), `alpha` (ALPHA's), `vmap` and `vfld` (VECTO) and `fastsim`.
          schema:
            type: string
            enum: [json, csv, csv_long, xlsx, html, dcm, c, fmu, mat, m, alpha, vmap, vfld, fastsim]
            default: json
        - name: breakpoints
          in: query
          description: |
            `even` spaces round breakpoints about evenly. `best` places at most 64 by 64 and fits the cells, so that
            bilinear interpolation errs least; it keeps `x_values` and `y_values`, and fills the map.
          schema: {type: string, enum: [even, best], default: even}
        - {name: x, in: query, description: An input; by default the speed., schema: {type: string}}
        - {name: "y", in: query, description: An input; by default the load., schema: {type: string}}
        - {name: nx, in: query, schema: {$ref: "#/components/schemas/BreakpointCount"}, example: 12}
        - {name: ny, in: query, schema: {$ref: "#/components/schemas/BreakpointCount"}, example: 10}
        - name: x_values
          in: query
          description: In place of `nx`.
          explode: false
          schema: {$ref: "#/components/schemas/Breakpoints"}
        - name: y_values
          in: query
          description: In place of `ny`.
          explode: false
          schema: {$ref: "#/components/schemas/Breakpoints"}
        - name: fixed
          in: query
          description: Each other input by its name, as in `&spark_deg=20`.
          schema: {$ref: "#/components/schemas/Values"}
          example: {}
        - name: outside
          in: query
          description: Whether cells outside the measured region are null or estimated.
          schema: {type: string, enum: [mask, fill], default: mask}
        - name: intervals
          in: query
          description: Adds the bounds of the 95 % interval.
          schema: {type: boolean, default: false}
        - name: baseline
          in: query
          description: A model's id. Adds the difference from it, with its interval, where both have data.
          schema: {type: string}
        - name: quantity
          in: query
          description: The layer that `csv`, `xlsx`, `dcm` and `c` hold. By default the target, or the difference; in `c`, fuel flow.
          schema: {type: string}
        - $ref: "#/components/parameters/Label"
      responses:
        "200":
          description: The map.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Content-Disposition: {$ref: "#/components/headers/ContentDisposition"}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Map"}}
            application/vnd.bsfcd.fastsim+json: {schema: {$ref: "#/components/schemas/Fastsim"}}
            text/csv: {schema: {type: string}}
            text/html: {schema: {type: string}}
            text/plain: {schema: {type: string, description: "DCM, C, a MATLAB script, or VECTO's files."}}
            application/zip: {schema: {$ref: "#/components/schemas/File"}}
            application/x-matlab-data: {schema: {$ref: "#/components/schemas/File"}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema: {$ref: "#/components/schemas/File"}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/plans:
    post:
      operationId: planPoints
      tags: [Answers]
      summary: Choose the first points to measure
      description: The points that give the best map for a budget. Nothing is stored.
      parameters: [{$ref: "#/components/parameters/SheetFormat"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PlanRequest"}
            examples:
              map:
                summary: A map, from the full-load curve
                value:
                  count: 20
                  idle_rpm: 800
                  full_load: [{speed_rpm: 1000, torque_nm: 130}, {speed_rpm: 2000, torque_nm: 220}, {speed_rpm: 5500, torque_nm: 200}]
              experiment:
                summary: A designed experiment
                value: {count: 60, bounds: {speed_rpm: [1000, 3000], bmep_bar: [2, 16], spark_deg: [10, 30]}}
      responses:
        "200":
          description: Best first, or as a sheet in running order; fewer than `count` if the candidates run out.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [expected_mape_pct, full_load, points]
                properties:
                  expected_mape_pct: {$ref: "#/components/schemas/ExpectedError"}
                  full_load: {$ref: "#/components/schemas/Curve"}
                  points: {type: array, items: {$ref: "#/components/schemas/PlannedPoint"}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {$ref: "#/components/schemas/File"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/suggest:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: suggestPoints
      tags: [Answers]
      summary: Choose what to measure next
      description: Add the measured points with `extends`, train again, and repeat.
      parameters: [{$ref: "#/components/parameters/SheetFormat"}]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SuggestRequest"}
            examples:
              anywhere: {summary: Anywhere in the operating region, value: {count: 5}}
              focused:
                summary: Where the engine runs, within bounds
                value:
                  count: 3
                  bounds: {speed_rpm: [1500, 3000]}
                  focus: [{speed_rpm: 1800, torque_nm: 60}, {speed_rpm: 2400, torque_nm: 110}]
      responses:
        "200":
          description: Best first; fewer than `count` if the candidates run out.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [expected_mape_pct, full_load, points]
                properties:
                  expected_mape_pct: {$ref: "#/components/schemas/ExpectedError"}
                  full_load: {$ref: "#/components/schemas/Curve"}
                  points: {type: array, items: {$ref: "#/components/schemas/Suggestion"}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {$ref: "#/components/schemas/File"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/optimize:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: optimize
      tags: [Answers]
      summary: Find the best points, settings or tables
      description: Within the measured region, the full-load curve, the bounds, the constraints and the limits on totals.
      parameters:
        - name: format
          in: query
          description: "`dcm` and `mat` hold a table for each setting, and need a `grid`."
          schema: {type: string, enum: [json, csv, dcm, mat], default: json}
        - $ref: "#/components/parameters/Label"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/OptimizeRequest"}
            examples:
              best_point: {summary: The best point, value: {at: [{}]}}
              best_line:
                summary: The best operating line
                value: {at: [{power_kw: 10}, {power_kw: 20}, {power_kw: 40}], bounds: {speed_rpm: [1500, null]}}
              table: {summary: A calibration table, value: {grid: {speed_rpm: [1500, 2500, 3500]}, smoothing: 1}}
      responses:
        "200":
          description: A point for each entry or cell.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Optima"}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string, description: DCM.}}
            application/x-matlab-data: {schema: {$ref: "#/components/schemas/File"}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/models/{id}/cycle:
    parameters: [{$ref: "#/components/parameters/Id"}]
    post:
      operationId: runCycle
      tags: [Answers]
      summary: Total fuel and emissions over a cycle
      description: |
        The table has the inputs, and `time_s` for a trace or `weight` for modes, which share one hour. With `standard`
        there is no table.
      parameters:
        - name: hold
          in: query
          description: Each sample lasts until the next, and the last as long as the one before it.
          schema: {type: boolean, default: false}
        - name: standard
          in: query
          description: The weighted modes of ISO 8178-4, from the engine's rating.
          schema: {type: string, enum: [iso8178_c1, iso8178_d2, iso8178_e2, iso8178_e3]}
        - name: rated_speed_rpm
          in: query
          description: For `standard`. By default the one measured speed, or that of the full-load curve's highest power.
          schema: {type: number}
        - name: rated_power_kw
          in: query
          description: For `standard`. By default full load at the rated speed.
          schema: {type: number}
        - {name: idle_rpm, in: query, description: For C1. By default the data set's., schema: {type: number}}
        - name: baseline
          in: query
          description: A model's id. Adds the difference from it, with its interval.
          schema: {type: string}
        - name: fixed
          in: query
          description: Inputs that hold for the whole trace, as in `?spark_deg=20`.
          schema: {$ref: "#/components/schemas/Values"}
          example: {}
        - $ref: "#/components/parameters/Columns"
        - $ref: "#/components/parameters/Sheet"
        - $ref: "#/components/parameters/MatrixRows"
        - $ref: "#/components/parameters/Decimal"
        - $ref: "#/components/parameters/Encoding"
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/GivenTable"}
            example:
              points:
                - {time_s: 0, speed_rpm: 1500, torque_nm: 40}
                - {time_s: 10, speed_rpm: 2500, torque_nm: 120}
                - {time_s: 15, speed_rpm: 2000, torque_nm: -10}
          text/csv:
            schema: {type: string}
            example: "time_s,speed_rpm,torque_nm\n0,1500,40\n10,2500,120\n15,2000,-10\n"
          multipart/form-data: {schema: {$ref: "#/components/schemas/FileForm"}}
          application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
      responses:
        "200":
          description: The totals.
          headers: {Table-Warnings: {$ref: "#/components/headers/TableWarnings"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/CycleTotals"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/benchmarks:
    post:
      operationId: createBenchmark
      tags: [Benchmarks]
      summary: Compare methods
      description: At most 10,000 fits and 2,000,000 test predictions. The request is checked before it is queued.
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewBenchmark"}
            examples:
              chosen:
                summary: Methods of your choice
                value:
                  dataset: DATASET_ID
                  methods: [polynomial, knn, {label: Small forest, method: rf, params: {trees: 20}}]
                  holdout: [0.2]
                  repeats: 3
              paper: {summary: The forest paper's comparison, value: {dataset: DATASET_ID}}
      responses:
        "201":
          description: The job ended within the wait, as `ready` or `failed`.
          headers: {Location: {$ref: "#/components/headers/Location"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Benchmark"}}}
        "202":
          description: Queued or running.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Retry-After: {$ref: "#/components/headers/RetryAfter"}
          content: {application/json: {schema: {$ref: "#/components/schemas/Benchmark"}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listBenchmarks
      tags: [Benchmarks]
      summary: List benchmarks
      parameters:
        - $ref: "#/components/parameters/Search"
        - $ref: "#/components/parameters/OfDataset"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Benchmark"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/benchmarks/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getBenchmark
      tags: [Benchmarks]
      summary: Show a benchmark, or wait for it
      parameters:
        - name: format
          in: query
          description: "`csv` has a row for each result, and `html` is a report. Both are 409 until it is ready."
          schema: {type: string, enum: [json, csv, html], default: json}
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: The benchmark.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Benchmark"}}
            text/csv: {schema: {type: string}}
            text/html: {schema: {type: string}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: renameBenchmark
      tags: [Benchmarks]
      summary: Change a benchmark's name or tags
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Labels"}
            example: {name: After the new turbocharger, tags: [E10, cell 4]}
      responses:
        "200":
          description: Changed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Benchmark"}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteBenchmark
      tags: [Benchmarks]
      summary: Cancel or delete a benchmark
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/benchmarks/{id}/predictions:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: getBenchmarkPredictions
      tags: [Benchmarks]
      summary: Read the test predictions
      parameters:
        - $ref: "#/components/parameters/Format"
        - {name: label, in: query, description: Only this method's., schema: {type: string}}
        - {name: holdout, in: query, description: Only at this share., schema: {type: number}}
        - {name: repeat, in: query, description: Only this repeat's., schema: {type: integer, minimum: 1}}
        - name: sample
          in: query
          description: About this many at most, on the same points for each method.
          schema: {type: integer, minimum: 1}
        - $ref: "#/components/parameters/Prefer"
      responses:
        "200":
          description: All that pass the filters, up to 20 million cells.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [predictions]
                properties:
                  predictions: {type: array, items: {$ref: "#/components/schemas/TestPrediction"}}
            text/csv: {schema: {type: string}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/keys:
    post:
      operationId: createKey
      tags: [Keys]
      summary: Make a key
      description: A retry with the same `Idempotency-Key` is a 409, since only the key's hash is kept.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, role]
              properties:
                name: {$ref: "#/components/schemas/Text"}
                role: {$ref: "#/components/schemas/Role"}
            example: {name: dashboard, role: read}
      responses:
        "201":
          description: The only time that `key` is shown.
          content:
            application/json: {schema: {allOf: [{$ref: "#/components/schemas/Key"}], required: [key]}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listKeys
      tags: [Keys]
      summary: List keys
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Key"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/keys/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    delete:
      operationId: deleteKey
      tags: [Keys]
      summary: Revoke a key
      responses:
        "204": {description: Revoked.}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: getLiveness
      tags: [Service]
      summary: Ask whether the process answers
      security: []
      responses:
        "200":
          description: It does.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Problem"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Service]
      summary: Ask whether every route can be served
      description: 503 while the database is away or the service is shutting down.
      security: []
      responses:
        "200":
          description: They can.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Service]
      summary: Read the metrics, with any key
      responses:
        "200": {description: In Prometheus's text format., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      operationId: getOpenApi
      tags: [Service]
      summary: Get this document
      security: []
      responses:
        "200": {description: OpenAPI 3.1., content: {application/yaml: {schema: {type: string}}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /:
    get:
      operationId: getPage
      tags: [Service]
      summary: Get the page where a dropped file becomes a map
      security: []
      responses:
        "200": {description: The page., content: {text/html: {schema: {type: string}}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /docs:
    get:
      operationId: getDocs
      tags: [Service]
      summary: Get this reference as a page
      security: []
      responses:
        "200": {description: Swagger UI., content: {text/html: {schema: {type: string}}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

  /docs/:
    get:
      operationId: getDocsFolder
      tags: [Service]
      summary: Be sent to this reference
      security: []
      responses:
        "308": {description: To `/docs`., headers: {Location: {$ref: "#/components/headers/Location"}}}
        default: {$ref: "#/components/responses/Problem"}

  /assets/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getAsset
      tags: [Service]
      summary: Get a script, style or example file of the pages
      security: []
      responses:
        "200": {description: The file., content: {"*/*": {schema: {$ref: "#/components/schemas/File"}}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: The administrator's key (`BSFCD_API_KEY`, or `api-key` in the data directory), or one of `/v1/keys`.

  parameters:
    Search: {name: q, in: query, description: "Text in the name or a tag, ignoring case.", schema: {type: string}}
    Id: {name: id, in: path, required: true, schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    Cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
    OfDataset: {name: dataset, in: query, description: Only those of this data set., schema: {type: string}}
    Format: {name: format, in: query, schema: {type: string, enum: [json, csv], default: json}}
    SheetFormat:
      name: format
      in: query
      description: "`csv` and `xlsx` are a sheet for the bench, with blank columns for the results."
      schema: {type: string, enum: [json, csv, xlsx], default: json}
    Label:
      name: label
      in: query
      description: The name of a DCM table, a C function or an FMU. Only DCM takes dots and brackets.
      schema: {type: string, pattern: '^[A-Za-z_][A-Za-z0-9_.\[\]]{0,63}$'}
    Columns:
      name: columns
      in: query
      description: |
        `col.NAME=HEADER` says what a column is, by its header or its number from 1: `col.fuel_g_s=fc_fuel`,
        `col.torque_lb_ft=2`. `/v1/units` lists the names; any other in snake case renames the column. In a MAT file,
        the header is a variable, a field such as `ICE.m_dot`, or a column such as `data(:,2)`.
      schema:
        type: object
        maxProperties: 64
        propertyNames: {pattern: "^col\\."}
        additionalProperties: {type: string}
      example: {}
    Block: {name: block, in: query, description: "Which of a sheet's unlike blocks to read, from 1.", schema: {type: integer, minimum: 1}}
    MatrixRows:
      name: matrix_rows
      in: query
      description: What each row of a square matrix in a MAT file stands for.
      schema: {type: string, enum: [speed, load]}
    Sheet: {name: sheet, in: query, description: The workbook's sheet to read., schema: {$ref: "#/components/schemas/Text"}}
    Decimal: {name: decimal, in: query, schema: {$ref: "#/components/schemas/DecimalMark"}}
    Encoding:
      name: encoding
      in: query
      description: Such as `windows-1252` or `gb18030`. By default it is detected.
      schema: {$ref: "#/components/schemas/Text"}
    Prefer:
      name: Prefer
      in: header
      description: "`wait=SECONDS` holds the answer until the job has ended, for at most 60 s."
      schema: {type: string}
      example: wait=60
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: Makes a retry return what the first request made. With a different request it is a 422.
      schema: {type: string, maxLength: 255}

  headers:
    Location: {description: The resource's path., schema: {type: string}}
    RetryAfter: {description: Seconds to wait before asking again., schema: {type: integer}}
    ETag: {description: For `If-None-Match`., schema: {type: string}}
    TableWarnings:
      description: What was assumed or left out in reading the table, as a JSON array of sentences; else absent.
      schema: {type: string}
    ContentDisposition: {description: The file's name., schema: {type: string}}

  responses:
    NotModified: {description: "`If-None-Match` named the present `ETag`."}
    Problem:
      description: |
        400 unreadable, 401 no valid key, 403 wrong role, 404 not found, 405 wrong method, 409 wrong state (such
        as a model that is not ready), 413 body too large, 415 compressed other than by gzip, 422 readable but unusable or past a limit, 429 busy,
        503 no database, 507 disk full. 429 and 503 come with `Retry-After`.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Tags: {type: array, maxItems: 32, items: {type: string, minLength: 1, maxLength: 100}}
    Labels:
      type: object
      description: What is absent stays as it is. `tags` replaces the whole list.
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Text"}
        tags: {$ref: "#/components/schemas/Tags"}
    # Shared by many
    Text: {type: string, maxLength: 1000}
    File: {type: string, format: binary}
    FileForm: {type: object, required: [file], properties: {file: {$ref: "#/components/schemas/File"}}}
    Names: {type: array, items: {type: string}}
    Row: {type: integer, minimum: 1, description: "A point's place in its data set, from 1."}
    Next: {type: [string, "null"], description: The `cursor` of the next page.}
    Time: {type: string, format: date-time}
    Status: {type: string, enum: [queued, running, ready, failed]}
    Progress: {type: number, minimum: 0, maximum: 1}
    Seed:
      description: One seed gives the same bits with any number of workers. By default 0.
      type: integer
      minimum: 0
      maximum: 9007199254740991
    Warnings: {type: array, items: {type: string}, description: Sentences for the user.}
    Values: {type: object, additionalProperties: {type: number}, description: Inputs by name.}
    Inputs:
      description: Column names, or `all` for the speed, the load that the file gave and the settings, as far as they vary.
      type: [array, string]
      maxItems: 32
      items: {type: string}
    Bounds:
      description: For each input named, `[least, most]`. Either may be null.
      type: object
      additionalProperties: {type: array, minItems: 2, maxItems: 2, items: {type: [number, "null"]}}
    GivenPoints:
      description: Flat objects. A name may carry any unit of `/v1/units`.
      type: array
      maxItems: 1000000
      items: {type: object, additionalProperties: true}
    GivenTable:
      oneOf:
        - type: object
          description: The query's parameters may be members too.
          required: [points]
          properties: {points: {$ref: "#/components/schemas/GivenPoints"}}
        - $ref: "#/components/schemas/GivenPoints"
    Problem:
      description: RFC 9457.
      type: object
      additionalProperties: false
      required: [type, title, status, detail]
      properties:
        used_by:
          type: array
          description: Of a data set that cannot be deleted, all that `cascade=true` would delete with it.
          items:
            type: object
            required: [id, kind, name, dataset]
            properties:
              id: {type: string}
              kind: {enum: [model, benchmark]}
              name: {type: [string, "null"]}
              dataset: {type: [string, "null"], description: That it was trained on.}
        type: {type: string}
        title: {type: string}
        status: {type: integer, minimum: 400, maximum: 599}
        detail: {type: string, description: The cause and the way out.}
        row: {type: integer, minimum: 1}
        column: {type: string}
        pointer: {type: string, description: A JSON pointer to the member to blame.}
        option: {type: string, description: The option that would settle an ambiguous file.}
        choices: {type: array, items: {type: string}, description: "That option's values, where they are few."}
        columns: {type: array, items: {type: string}, description: "The file's headers, in order."}
        samples: {type: array, items: {type: array, items: {type: string}}, description: The first cells under each.}
    Health:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {const: ok}

    # Data sets
    Displacement: {type: number, minimum: 0.0001, maximum: 100000, description: BMEP needs it.}
    Strokes: {type: integer, enum: [2, 4], description: By default 4.}
    FuelDensity: {type: number, minimum: 0.00001, maximum: 2, description: A flow by volume needs it.}
    HeatingValue: {type: number, minimum: 1, maximum: 150, description: By default 42.7.}
    IdleSpeed: {type: number, minimum: 1, maximum: 1000000, description: By default the lowest measured speed.}
    Cylinders: {type: integer, minimum: 1, maximum: 64, description: Fuel in mg/stroke needs it.}
    RatedPower: {type: number, minimum: 0.001, maximum: 1000000, description: What a load of 100 % is.}
    ReferenceTorque: {type: number, minimum: 0.001, maximum: 100000000, description: What a load of 100 % is.}
    TableSpeed: {type: number, minimum: 1, maximum: 1000000, description: Of a table without a column of speeds.}
    CorrectionFactor: {type: number, minimum: 0.7, maximum: 1.4, description: The corrected load over the observed.}
    Level: {type: [string, number], description: A value of a group. An empty text is a blank.}
    Where:
      description: Takes the rows that have this level, or one of these levels, in each of the named columns.
      type: object
      additionalProperties:
        oneOf: [{$ref: "#/components/schemas/Level"}, {type: array, minItems: 1, maxItems: 24, items: {$ref: "#/components/schemas/Level"}}]
    DecimalMark: {type: string, enum: [point, comma, ., ",", dot], description: By default it is detected.}
    Curve:
      type: [array, "null"]
      maxItems: 10000
      items:
        type: object
        additionalProperties: false
        required: [speed_rpm, torque_nm]
        properties: {speed_rpm: {type: number}, torque_nm: {type: number}}
    GivenCurve: {type: [array, string], maxItems: 10000, description: "Points of speed and load, or a file's text."}
    NewDataset:
      type: object
      additionalProperties: false
      description: Has either `points` or `revises`.
      patternProperties: {"^col\\.": {type: [string, integer]}}
      properties:
        points: {$ref: "#/components/schemas/GivenPoints"}
        name: {$ref: "#/components/schemas/Text"}
        displacement_l: {$ref: "#/components/schemas/Displacement"}
        strokes: {$ref: "#/components/schemas/Strokes"}
        fuel_density_kg_l: {$ref: "#/components/schemas/FuelDensity"}
        fuel_lhv_mj_kg: {$ref: "#/components/schemas/HeatingValue"}
        idle_rpm: {$ref: "#/components/schemas/IdleSpeed"}
        inputs: {$ref: "#/components/schemas/Inputs"}
        cylinders: {$ref: "#/components/schemas/Cylinders"}
        rated_power_kw: {$ref: "#/components/schemas/RatedPower"}
        reference_torque_nm: {$ref: "#/components/schemas/ReferenceTorque"}
        speed_rpm: {$ref: "#/components/schemas/TableSpeed"}
        correction_factor: {$ref: "#/components/schemas/CorrectionFactor"}
        settings: {$ref: "#/components/schemas/Names"}
        responses: {$ref: "#/components/schemas/Names"}
        groups: {$ref: "#/components/schemas/Names"}
        notes: {$ref: "#/components/schemas/Names"}
        exclude: {type: array, maxItems: 100000, items: {$ref: "#/components/schemas/Row"}}
        tags: {$ref: "#/components/schemas/Tags"}
        extends: {type: string}
        revises: {type: string}
        full_load: {$ref: "#/components/schemas/GivenCurve"}
        motoring: {$ref: "#/components/schemas/GivenCurve"}
        decimal: {$ref: "#/components/schemas/DecimalMark"}
        sheet: {type: string, description: "This and the next three are for `revises`, which reads the file again."}
        block: {type: integer, minimum: 1}
        matrix_rows: {type: string, enum: [speed, load]}
        encoding: {type: string}
    Dataset:
      description: One that release 1.0.0 stored has only the required members.
      type: object
      additionalProperties: false
      required: [revision, superseded_by, tags,
                 id, created_at, name, rows, inputs, settings, columns, headers, ignored_columns, dialect,
                 displacement_l, strokes, fuel_density_kg_l, fuel_lhv_mj_kg, idle_rpm, full_load, motoring,
                 extends, warnings]
      properties:
        revision: {type: integer, description: "Counted from 1 along `revises` and `extends`."}
        superseded_by: {type: [string, "null"], description: The newest data set that revises or extends this one.}
        tags: {$ref: "#/components/schemas/Tags"}
        id: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        name: {type: [string, "null"], description: By default the file's name in a form.}
        rows: {type: integer, minimum: 1}
        inputs:
          description: What models use by default. Null for a sweep of settings, whose models must name theirs.
          type: [array, "null"]
          items: {type: string}
        settings:
          description: Of a sweep, the columns that explain what speed and load do not.
          type: [array, "null"]
          items: {type: string}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        headers: {type: array, items: {type: string}, description: "All of the file's, in order."}
        ignored_columns: {$ref: "#/components/schemas/Names"}
        dialect: {$ref: "#/components/schemas/Dialect"}
        displacement_l: {type: [number, "null"]}
        strokes: {$ref: "#/components/schemas/Strokes"}
        fuel_density_kg_l: {type: [number, "null"]}
        fuel_lhv_mj_kg: {type: [number, "null"], description: Null if the rows are of different fuels.}
        idle_rpm: {type: [number, "null"]}
        full_load: {$ref: "#/components/schemas/Curve"}
        motoring: {$ref: "#/components/schemas/Curve"}
        extends: {type: [string, "null"]}
        revises: {type: [string, "null"]}
        exclude: {type: array, items: {$ref: "#/components/schemas/Row"}, description: The rows that no model uses.}
        options: {type: object, additionalProperties: true, description: "What was stated, as the options of an upload; less the curves."}
        file_name: {type: [string, "null"]}
        samples:
          description: For each of `headers`, its first cells.
          type: array
          items: {type: array, items: {type: [string, "null"]}}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Column:
      type: object
      additionalProperties: false
      required: [name, source, source_unit, min, max]
      properties:
        name: {type: string}
        unit: {type: [string, "null"], description: Of the values; null if unknown.}
        role: {type: string, enum: [operating, setting, response, group, note]}
        levels: {type: array, items: {$ref: "#/components/schemas/Level"}, description: Of a group or a text with at most 24.}
        source: {type: [string, "null"], description: Its header in the file; null if it was derived.}
        source_unit: {type: [string, "null"]}
        min: {type: [number, "null"]}
        max: {type: [number, "null"]}
    Dialect:
      description: How the file was read.
      type: object
      additionalProperties: false
      required: [format]
      properties:
        format: {type: string, enum: [json, text, xlsx, mat]}
        encoding: {type: string}
        delimiter: {type: string, description: A space stands for aligned columns.}
        decimal: {type: string, enum: [point, comma]}
        sheet: {type: string}
        layout: {type: string, enum: [list, matrix]}
        header_line: {type: integer}
    MeasuredPoint:
      description: Has the data set's other columns too. What cannot be derived is null.
      type: object
      additionalProperties: {type: [number, string, boolean, "null"]}
      required: [row, source_line, speed_rpm, torque_nm, power_kw, bmep_bar, fuel_g_h, bsfc_g_kwh]
      properties:
        row: {$ref: "#/components/schemas/Row"}
        source_line: {type: integer, description: Where it stood in the file.}
        excluded: {type: boolean, description: Only where the data set excludes rows.}
        speed_rpm: {type: [number, "null"]}
        torque_nm: {type: [number, "null"]}
        power_kw: {type: [number, "null"]}
        bmep_bar: {type: [number, "null"]}
        fuel_g_h: {type: [number, "null"]}
        bsfc_g_kwh: {type: [number, "null"], description: Null at idle and when motoring.}
    Unit:
      type: object
      additionalProperties: false
      required: [name, family, quantity, unit]
      properties:
        name: {type: string, examples: [torque_lb_ft]}
        family: {type: [string, "null"], enum: [speed, load, fuel, null]}
        quantity: {type: string}
        unit: {type: string}

    # Models
    MethodName:
      type: string
      enum: [auto, gp, rf, rf_pso, psnn, mlp, knn, idw, kriging, polynomial, delaunay]
    Params: {type: object, additionalProperties: true, description: "A method's parameters, as `/v1/methods` lists them."}
    Fitted:
      description: What training chose.
      type: [object, "null"]
      additionalProperties: {type: [number, string, array, "null"], items: {type: [number, "null"]}}
    Method:
      type: object
      additionalProperties: false
      required: [name, help, intervals, params]
      properties:
        name: {$ref: "#/components/schemas/MethodName"}
        help: {type: string}
        intervals: {type: boolean, description: Whether predictions have an interval.}
        params: {type: array, items: {$ref: "#/components/schemas/Parameter"}}
    Parameter:
      type: object
      additionalProperties: false
      required: [name, type, default, help]
      properties:
        name: {type: string}
        type: {type: string, enum: [integer, number, boolean, choice, integers, input]}
        default: {type: [number, boolean, string, array, "null"]}
        help: {type: string}
        min: {type: number}
        max: {type: number}
        choices: {$ref: "#/components/schemas/Names"}
        max_items: {type: integer}
    NewModel:
      type: object
      additionalProperties: false
      required: [dataset]
      properties:
        name: {$ref: "#/components/schemas/Text", description: By default the data set's.}
        tags: {$ref: "#/components/schemas/Tags"}
        where: {$ref: "#/components/schemas/Where"}
        dataset: {type: string}
        method: {$ref: "#/components/schemas/MethodName", description: By default `auto`.}
        params: {$ref: "#/components/schemas/Params"}
        inputs: {$ref: "#/components/schemas/Inputs"}
        target:
          type: string
          description: The column to model. By default BSFC, else fuel flow, else the data set's first response.
        targets:
          description: In place of `target`, several columns in one model. `all` is BSFC and every response.
          oneOf: [{type: array, minItems: 1, maxItems: 32, items: {type: string}}, {type: string, enum: [all]}]
        seed: {$ref: "#/components/schemas/Seed"}
        exclude: {type: array, maxItems: 100000, items: {$ref: "#/components/schemas/Row"}}
        prior:
          description: >-
            A model of this engine before a change, or of a relative. The new model needs each of its inputs, and may have
            further settings. `auto` and `gp` then learn only the difference, from one point upwards. The new model keeps a copy of it.
          type: string
        validate:
          description: Errors are always measured on points that the fit did not see. By default true.
          oneOf:
            - {type: boolean}
            - type: object
              additionalProperties: false
              minProperties: 1
              maxProperties: 1
              properties:
                by: {type: string, description: Leaves out one inner level of this input at a time.}
                dataset: {type: string, description: Tests on this other data set.}
    Model:
      description: What training finds is null until the model is ready.
      type: object
      additionalProperties: false
      required: [tags,
                 id, status, progress, created_at, dataset, name, method, params, target, inputs,
                 unused_columns, dataset_columns, seed, exclude, ranges, fitted, fit_seconds, warnings,
                 validation]
      properties:
        tags: {$ref: "#/components/schemas/Tags"}
        id: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        progress: {$ref: "#/components/schemas/Progress"}
        error: {type: string, description: Why it failed.}
        created_at: {$ref: "#/components/schemas/Time"}
        dataset: {type: [string, "null"], description: Null for a model that was made from its file.}
        where: {$ref: "#/components/schemas/Where"}
        name: {type: [string, "null"], description: The data set's.}
        method: {$ref: "#/components/schemas/MethodName"}
        params: {$ref: "#/components/schemas/Params"}
        target: {type: string, description: "The first of the targets, which `fitted` and `validation` describe."}
        targets: {$ref: "#/components/schemas/Names"}
        inputs: {$ref: "#/components/schemas/Names"}
        unused_columns: {type: array, items: {type: string}, description: Columns that vary and are no input.}
        dataset_columns: {$ref: "#/components/schemas/Names"}
        seed: {$ref: "#/components/schemas/Seed"}
        exclude: {type: array, items: {$ref: "#/components/schemas/Row"}}
        prior: {type: [string, "null"], description: "As requested. `fitted.prior` says whether it was used."}
        ranges:
          description: Of each input, as measured.
          type: [object, "null"]
          additionalProperties:
            type: object
            additionalProperties: false
            required: [min, max]
            properties: {min: {type: number}, max: {type: number}}
        fitted: {$ref: "#/components/schemas/Fitted"}
        fit_seconds: {type: [number, "null"]}
        warnings: {$ref: "#/components/schemas/Warnings"}
        validation: {oneOf: [{$ref: "#/components/schemas/Validation"}, {type: "null"}]}
        responses:
          description: One for each target, once the model is ready. Models of release 1.0.0 lack it, and `targets`.
          type: array
          items: {$ref: "#/components/schemas/Response"}
    Response:
      type: object
      additionalProperties: false
      required: [name, unit, transform, fitted, validation, relevance]
      properties:
        name: {type: string}
        unit: {type: string, description: Empty if unknown.}
        transform: {type: string, enum: [none, log], description: Chosen by held-out error.}
        fitted: {$ref: "#/components/schemas/Fitted"}
        validation: {oneOf: [{$ref: "#/components/schemas/Validation"}, {type: "null"}]}
        relevance:
          description: Each input's share of the response's variation.
          type: object
          additionalProperties: {type: number, minimum: 0, maximum: 1}
    Validation:
      type: object
      additionalProperties: false
      required: [scheme, folds, rows, rmse, nmse, mae, mape_pct, r2, outliers]
      properties:
        scheme: {type: string, enum: [leave_one_out, k_fold, holdout, leave_level_out, dataset]}
        by: {type: string}
        dataset: {type: string}
        folds: {type: integer}
        rows: {type: integer, description: How many were tested.}
        rmse: {type: [number, "null"]}
        nmse: {type: [number, "null"]}
        mae: {type: [number, "null"]}
        mape_pct: {type: [number, "null"]}
        r2: {type: [number, "null"]}
        outliers: {type: array, items: {$ref: "#/components/schemas/Row"}, description: Of the model's own data set.}
    Residual:
      description: Has the inputs too, as `given_NAME` where names clash. Under the scheme `dataset`, `row` is in the other data set.
      type: object
      additionalProperties: {type: [number, "null"]}
      required: [row, measured, predicted, low, high, error, error_pct, outlier]
      properties:
        row: {$ref: "#/components/schemas/Row"}
        source_line: {type: [number, "null"], description: The row's line in its file.}
        measured: {type: number}
        predicted: {type: number}
        low: {type: [number, "null"]}
        high: {type: [number, "null"]}
        error: {type: number, description: Predicted less measured.}
        error_pct: {type: [number, "null"]}
        outlier: {type: boolean}

    # Answers
    Prediction:
      description: |
        For another target, `NAME`, `NAME_low` and `NAME_high` stand in place of BSFC and fuel. A point has
        its inputs beside these, in one flat object.
      type: object
      additionalProperties: {type: [number, string, boolean, array, "null"], items: {type: string}}
      required: [inside, reachable]
      properties:
        bsfc_g_kwh: {type: [number, "null"], exclusiveMinimum: 0, description: Null without load.}
        fuel_g_h: {type: [number, "null"], minimum: 0}
        bsfc_low_g_kwh:
          description: The 95 % interval for a new measurement; null where the model has none.
          type: [number, "null"]
        bsfc_high_g_kwh: {type: [number, "null"]}
        efficiency_pct: {type: [number, "null"], description: From BSFC and the fuel's heating value.}
        inside: {type: [boolean, "null"], description: Within the measured region. Null only for an infeasible optimum.}
        reachable: {type: [boolean, "null"], description: Under the full-load curve; null without one.}
    BreakpointCount: {type: integer, minimum: 2, maximum: 2000, description: "By default 50, or 100 in a report."}
    Breakpoints: {type: array, minItems: 1, maxItems: 2000, items: {type: number}, description: Rising.}
    Axis:
      type: object
      additionalProperties: false
      required: [name, values]
      properties:
        name: {type: string}
        values: {type: array, items: {type: number}}
    Layer: {type: array, items: {type: array, items: {type: [number, "null"]}}, description: A row for each y.}
    Flags: {type: array, items: {type: array, items: {type: [boolean, "null"]}}, description: A row for each y.}
    Map:
      description: |
        For another target, the layers are `NAME`, `NAME_low`, `NAME_high`, `difference`, `difference_low` and
        `difference_high`.
      type: object
      additionalProperties: {$ref: "#/components/schemas/Layer"}
      required: [model, baseline, target, x, "y", fixed, inside, best, full_load, table_error_pct, version]
      properties:
        version: {type: string, description: The service's.}
        table_error_pct:
          description: |
            How far bilinear interpolation of the filled table's fuel flow, or else its target, is from the model, over
            the measured region under load. Null if the table covers none of that.
          type: [object, "null"]
          required: [mean, max]
          properties: {mean: {type: number}, max: {type: number}}
        model: {type: string}
        baseline: {type: [string, "null"]}
        target: {type: string}
        x: {$ref: "#/components/schemas/Axis"}
        "y": {oneOf: [{$ref: "#/components/schemas/Axis"}, {type: "null"}], description: Null for a curve over one input.}
        fixed: {$ref: "#/components/schemas/Values"}
        bsfc_g_kwh: {$ref: "#/components/schemas/Layer"}
        fuel_g_h: {$ref: "#/components/schemas/Layer"}
        bsfc_low_g_kwh: {$ref: "#/components/schemas/Layer"}
        bsfc_high_g_kwh: {$ref: "#/components/schemas/Layer"}
        difference_g_kwh: {$ref: "#/components/schemas/Layer", description: This model less the baseline.}
        difference_low_g_kwh: {$ref: "#/components/schemas/Layer"}
        difference_high_g_kwh: {$ref: "#/components/schemas/Layer"}
        significant: {$ref: "#/components/schemas/Flags", description: The difference's interval excludes 0.}
        difference_pct: {$ref: "#/components/schemas/Layer", description: In per cent of the baseline.}
        mean_difference_pct: {type: [number, "null"], description: Its mean over the cells.}
        mean_difference_low_pct: {type: [number, "null"], description: The 95 % interval of the true mean.}
        mean_difference_high_pct: {type: [number, "null"]}
        efficiency_pct: {$ref: "#/components/schemas/Layer", description: "If it is the `quantity`, or the fuels differ."}
        baseline_efficiency_pct: {$ref: "#/components/schemas/Layer", description: This and the next five only if the fuels' heating values differ.}
        efficiency_difference_pct: {$ref: "#/components/schemas/Layer", description: In percentage points; positive where this model is the better.}
        efficiency_significant: {$ref: "#/components/schemas/Flags"}
        mean_energy_difference_pct: {type: [number, "null"], description: Of the fuel's energy in place of its mass.}
        mean_energy_difference_low_pct: {type: [number, "null"]}
        mean_energy_difference_high_pct: {type: [number, "null"]}
        inside: {$ref: "#/components/schemas/Flags"}
        reachable: {$ref: "#/components/schemas/Flags", description: Only with a full-load curve.}
        best:
          description: The best inside cell that the data support, as a point.
          oneOf: [{$ref: "#/components/schemas/Prediction"}, {type: "null"}]
        full_load:
          description: The curve, as a list for each axis.
          type: [object, "null"]
          additionalProperties: {type: array, items: {type: [number, "null"]}}
    Fastsim:
      description: The efficiency along the best operating line, under FASTSim's names.
      type: object
      additionalProperties: false
      required: [fc_max_kw, fc_pwr_out_perc, fc_eff_map, idle_fc_kw, fuel_lhv_mj_kg, operating_line, source]
      properties:
        fc_max_kw: {type: number}
        fc_pwr_out_perc: {type: array, items: {type: number}, description: "Shares of `fc_max_kw`, from 0 to 1."}
        fc_eff_map: {type: array, items: {type: [number, "null"]}, description: "At each share, from 0 to 1."}
        idle_fc_kw: {type: [number, "null"], description: The fuel's power without load.}
        fuel_lhv_mj_kg: {type: number}
        operating_line:
          type: array
          items:
            type: object
            required: [speed_rpm, torque_nm, power_kw, fuel_g_h, inside]
            properties:
              speed_rpm: {type: number}
              torque_nm: {type: [number, "null"]}
              power_kw: {type: number}
              fuel_g_h: {type: [number, "null"]}
              inside: {type: boolean}
        source: {type: array, items: {type: string}}
    Candidates:
      description: Points to choose from; by default, anywhere in the space. They may leave out an input that is fixed or has bounds.
      type: array
      minItems: 1
      maxItems: 100000
      items: {$ref: "#/components/schemas/ListedPoint"}
    Focus:
      description: Points where accuracy matters, such as a cycle's.
      type: array
      minItems: 1
      maxItems: 100000
      items: {$ref: "#/components/schemas/ListedPoint"}
    ListedPoint: {type: object, additionalProperties: {type: [number, string, boolean, "null"]}}
    ExpectedError:
      type: [number, "null"]
      description: The mean error to expect over the space, in per cent; null where the method does not know it.
    PlanRequest:
      type: object
      additionalProperties: false
      properties:
        count: {type: integer, minimum: 1, maximum: 1000, description: 20 by default.}
        full_load: {$ref: "#/components/schemas/GivenCurve"}
        idle_rpm: {type: number, description: The lowest speed; by default the curve's first.}
        displacement_l: {type: number, description: For a curve in Nm with a load in BMEP.}
        strokes: {type: integer, enum: [2, 4]}
        bounds: {$ref: "#/components/schemas/Bounds"}
        fixed: {$ref: "#/components/schemas/Values"}
        candidates: {$ref: "#/components/schemas/Candidates"}
        focus: {$ref: "#/components/schemas/Focus"}
        prior: {type: string, description: "A model of this engine before a change, or of a relative."}
    SuggestRequest:
      type: object
      additionalProperties: false
      properties:
        count: {type: integer, minimum: 1, maximum: 200, description: 5 by default.}
        candidates: {$ref: "#/components/schemas/Candidates"}
        focus: {$ref: "#/components/schemas/Focus"}
        fixed: {$ref: "#/components/schemas/Values"}
        bounds: {$ref: "#/components/schemas/Bounds"}
    PlannedPoint:
      type: object
      required: [gain_pct, expected_mape_pct]
      additionalProperties: {type: [number, boolean, "null"]}
      properties:
        gain_pct: {type: number, minimum: 0, description: How much measuring it lowers the uncertainty.}
        expected_mape_pct: {type: [number, "null"], description: Once it and the points before it are measured.}
    Suggestion:
      allOf: [{$ref: "#/components/schemas/Prediction"}, {$ref: "#/components/schemas/PlannedPoint"}]
    OptimizeRequest:
      type: object
      additionalProperties: false
      anyOf: [{required: [at]}, {required: [grid]}]
      properties:
        at:
          description: |
            Each entry fixes some inputs, and the others are chosen. `[{}]` asks for the best point. Entries with a
            `weight` are a cycle's modes; beside a `grid`, its tables are looked up at them.
          type: array
          minItems: 1
          maxItems: 4096
          items:
            type: object
            additionalProperties: {type: number}
            properties: {bounds: {$ref: "#/components/schemas/Bounds"}}
        grid:
          description: The breakpoints of x, then of y if there is one; at most 4096 cells.
          type: object
          minProperties: 1
          maxProperties: 2
          additionalProperties: {$ref: "#/components/schemas/Breakpoints"}
        minimize: {type: string, description: "A response; by default the first, which is BSFC if the model has it."}
        totals:
          description: Limits on means over the modes, or else over the cells. A response per kWh is weighted by work.
          type: array
          maxItems: 8
          items: {$ref: "#/components/schemas/Constraint"}
        trade_off:
          type: object
          additionalProperties: false
          properties:
            response: {type: string}
            model: {type: string, description: "As in a constraint."}
            count: {type: integer, minimum: 2, maximum: 50, description: By default 12.}
        smoothing:
          description: With a `grid`, trades BSFC for smoother tables. By default 0.
          type: number
          minimum: 0
          maximum: 10000
        fixed: {$ref: "#/components/schemas/Values"}
        bounds: {$ref: "#/components/schemas/Bounds"}
        constraints: {type: array, maxItems: 8, items: {$ref: "#/components/schemas/Constraint"}}
    Constraint:
      anyOf: [{required: [min]}, {required: [max]}]
      type: object
      additionalProperties: false
      properties:
        response: {type: string, description: "Of this model, unless `model` names another."}
        model: {type: string, description: "Another model on the same inputs; by default its first response is limited."}
        min: {type: number}
        max: {type: number}
        margin:
          description: How far to stay from the limit. By default the 95 % interval of the prediction, or of the total.
          type: number
          minimum: 0
    Optimum:
      description: A point, with each constraint's target. If it is not feasible, all that was not given is null.
      allOf: [{$ref: "#/components/schemas/Prediction"}]
      type: object
      required: [feasible, at_bound, reason]
      properties:
        feasible: {type: boolean}
        at_bound: {type: array, items: {type: string}, description: The inputs that hit a limit.}
        reason: {type: [string, "null"], description: Why it is not feasible.}
    Calibration:
      description: The members but for `points` are there if the entries are a cycle's modes.
      type: object
      required: [points]
      properties:
        points: {type: array, items: {$ref: "#/components/schemas/Optimum"}}
        feasible: {type: boolean, description: Every mode has a point and every limit is met. If not this is the nearest miss.}
        reason: {type: [string, "null"], description: "Which limits are missed, and by how much."}
        totals: {type: object, additionalProperties: {type: [number, "null"]}, description: Each response's mean.}
        limits:
          description: For each limit on a total.
          type: array
          items:
            type: object
            additionalProperties: false
            required: [response, min, max, total, margin, excess]
            properties:
              response: {type: string}
              min: {type: [number, "null"]}
              max: {type: [number, "null"]}
              total: {type: [number, "null"]}
              margin: {type: [number, "null"]}
              excess: {type: [number, "null"], description: "By how much it is missed, with the margin; 0 if it is met."}
    Optima:
      description: Only a `grid` gives `x`, `y` and `tables`.
      allOf: [{$ref: "#/components/schemas/Calibration"}]
      type: object
      properties:
        front:
          description: From the least of the traded response to the least of the objective; points for a single entry.
          type: array
          items: {anyOf: [{$ref: "#/components/schemas/Optimum"}, {$ref: "#/components/schemas/Calibration"}]}
        modes: {type: array, items: {$ref: "#/components/schemas/Prediction"}, description: As looked up in the tables.}
        warnings: {$ref: "#/components/schemas/Warnings"}
        x: {$ref: "#/components/schemas/Axis"}
        "y": {oneOf: [{$ref: "#/components/schemas/Axis"}, {type: "null"}]}
        tables:
          description: One for each setting that was chosen, and for each response.
          type: object
          additionalProperties: {$ref: "#/components/schemas/Layer"}
          required: [feasible]
          properties: {feasible: {$ref: "#/components/schemas/Flags"}}
    CycleTotals:
      type: object
      additionalProperties: false
      required: [samples, duration_s, fuel_g, fuel_l, work_kwh, bsfc_g_kwh, outside_time_pct,
                 unreachable_time_pct, overrun_time_pct, engine_off_time_pct, warnings]
      properties:
        samples: {type: integer}
        duration_s: {type: number}
        fuel_g: {type: [number, "null"], minimum: 0, description: Null if the model has no fuel among its responses.}
        fuel_low_g: {type: [number, "null"], description: The 95 % interval of the true total.}
        fuel_high_g: {type: [number, "null"]}
        efficiency_pct: {type: [number, "null"]}
        motoring_is_estimate: {type: boolean, description: No motoring curve was given or measured.}
        totals:
          description: |
            For each other response per kWh or per unit of time, such as `nox_g_kwh`: its mean in its own unit, `nox_g` and
            `nox_g_kwh`, each with `_low` and `_high`; and with a baseline `nox_difference_pct` and its interval.
          type: object
          additionalProperties: {type: [number, "null"]}
        modes: {type: array, items: {type: object, additionalProperties: {type: [number, "null"]}}, description: A standard's.}
        baseline_fuel_g: {type: [number, "null"]}
        baseline_outside_time_pct: {type: number}
        difference_pct: {type: [number, "null"], description: Of the fuel; negative where this model burns less.}
        difference_low_pct: {type: [number, "null"]}
        difference_high_pct: {type: [number, "null"]}
        baseline_efficiency_pct: {type: [number, "null"], description: This and the next three only if the fuels' heating values differ.}
        energy_difference_pct: {type: [number, "null"]}
        energy_difference_low_pct: {type: [number, "null"]}
        energy_difference_high_pct: {type: [number, "null"]}
        fuel_l: {type: [number, "null"], description: Null without the fuel's density.}
        work_kwh: {type: [number, "null"], minimum: 0, description: Positive work.}
        bsfc_g_kwh: {type: [number, "null"], description: Null without work.}
        outside_time_pct: {type: number, description: Outside the measured region.}
        unreachable_time_pct: {type: [number, "null"], description: Above the full-load curve; null without one.}
        overrun_time_pct: {type: number}
        engine_off_time_pct: {type: number}
        warnings: {$ref: "#/components/schemas/Warnings"}

    # Benchmarks
    Preset:
      description: |
        `holdout`, the default, is the forest paper's comparison, on speed and power. `partially_shared` compares the plain
        network with four variants, and `network_size` sweeps neurons and epochs; both default to `all` inputs.
      type: string
      enum: [holdout, partially_shared, network_size]
    Holdout: {type: [number, "null"], description: The share tested; null with a test data set.}
    NewBenchmark:
      type: object
      additionalProperties: false
      required: [dataset]
      properties:
        name: {$ref: "#/components/schemas/Text", description: By default the data set's.}
        tags: {$ref: "#/components/schemas/Tags"}
        where: {$ref: "#/components/schemas/Where"}
        dataset: {type: string}
        test_dataset: {type: string, description: Scores on this in place of splitting.}
        preset: {$ref: "#/components/schemas/Preset"}
        methods:
          description: In place of the preset's own.
          type: array
          minItems: 1
          maxItems: 64
          items:
            oneOf:
              - $ref: "#/components/schemas/MethodName"
              - type: object
                additionalProperties: false
                required: [method]
                properties:
                  label: {type: string, minLength: 1, maxLength: 200}
                  method: {$ref: "#/components/schemas/MethodName"}
                  params: {$ref: "#/components/schemas/Params"}
        params: {$ref: "#/components/schemas/Params", description: Given to each of the preset's methods that has the parameter.}
        holdout:
          type: array
          minItems: 1
          maxItems: 10
          items: {type: number, minimum: 0.01, maximum: 0.99}
          description: By default 0.2, 0.3 and 0.4.
        repeats: {type: integer, minimum: 1, maximum: 100, description: By default 10 in the forest paper's comparison.}
        inputs: {$ref: "#/components/schemas/Inputs"}
        target: {type: string, description: "The column that is modelled; by default, as for a model."}
        seed: {$ref: "#/components/schemas/Seed"}
        neurons: {$ref: "#/components/schemas/Sweep"}
        epochs: {$ref: "#/components/schemas/Sweep"}
    Sweep: {type: array, minItems: 1, maxItems: 8, items: {type: integer}, description: Rising; for `network_size`.}
    Benchmark:
      description: It has `results` once it is ready, and then `splits` too, except in a list.
      type: object
      additionalProperties: false
      required: [tags,
                 id, status, progress, created_at, dataset, name, test_dataset, preset, inputs, seed, holdout,
                 repeats, methods, warnings]
      properties:
        tags: {$ref: "#/components/schemas/Tags"}
        id: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        progress: {$ref: "#/components/schemas/Progress"}
        error: {type: string, description: Why it failed.}
        created_at: {$ref: "#/components/schemas/Time"}
        dataset: {type: string}
        name: {type: [string, "null"], description: The data set's.}
        test_dataset: {type: [string, "null"]}
        where: {$ref: "#/components/schemas/Where"}
        preset: {$ref: "#/components/schemas/Preset"}
        inputs: {$ref: "#/components/schemas/Names"}
        target: {type: string, description: "The column that is modelled; by default, as for a model."}
        seed: {$ref: "#/components/schemas/Seed"}
        holdout: {type: array, items: {type: number}}
        repeats: {type: integer}
        methods: {type: array, items: {$ref: "#/components/schemas/Contestant"}}
        warnings: {$ref: "#/components/schemas/Warnings"}
        results: {type: array, items: {$ref: "#/components/schemas/Result"}, description: "By hold-out, then method."}
        splits: {type: array, items: {$ref: "#/components/schemas/Split"}}
    Contestant:
      type: object
      additionalProperties: false
      required: [label, method, params, inputs]
      properties:
        label: {type: string}
        method: {$ref: "#/components/schemas/MethodName"}
        params: {$ref: "#/components/schemas/Params"}
        inputs: {$ref: "#/components/schemas/Names"}
    Split:
      type: object
      additionalProperties: false
      required: [holdout, repeat, test_rows]
      properties:
        holdout: {$ref: "#/components/schemas/Holdout"}
        repeat: {type: integer, minimum: 1}
        test_rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
    Spread:
      description: Over the repeats that succeeded. The sample deviation needs two.
      type: object
      additionalProperties: false
      required: [mean, sd]
      properties:
        mean: {type: [number, "null"]}
        sd: {type: [number, "null"]}
    Result:
      type: object
      additionalProperties: false
      required: [label, method, params, inputs, holdout, repeats, error, rmse, nmse, mae, mape_pct, r2,
                 training_r2, fit_seconds, relative_error, fitted]
      properties:
        label: {type: string}
        method: {$ref: "#/components/schemas/MethodName"}
        params: {$ref: "#/components/schemas/Params"}
        inputs: {$ref: "#/components/schemas/Names"}
        holdout: {$ref: "#/components/schemas/Holdout"}
        repeats: {type: integer, description: Those that succeeded.}
        error: {type: [string, "null"], description: Why one did not.}
        rmse: {$ref: "#/components/schemas/Spread"}
        nmse: {$ref: "#/components/schemas/Spread"}
        mae: {$ref: "#/components/schemas/Spread"}
        mape_pct: {$ref: "#/components/schemas/Spread"}
        r2: {$ref: "#/components/schemas/Spread"}
        training_r2: {$ref: "#/components/schemas/Spread"}
        fit_seconds: {$ref: "#/components/schemas/Spread"}
        relative_error: {$ref: "#/components/schemas/RelativeError"}
        fitted: {$ref: "#/components/schemas/Fitted"}
    RelativeError:
      description: Of predicted / true − 1.
      type: object
      additionalProperties: false
      required: [mean_pct, variance_permille, bands_pct]
      properties:
        mean_pct: {type: [number, "null"]}
        variance_permille: {type: [number, "null"]}
        bands_pct:
          description: The shares of errors of 0-1, 1-2, 2-3, 3-5, 5-8, 8-10 and over 10 %.
          type: [array, "null"]
          minItems: 7
          maxItems: 7
          items: {type: number}
    TestPrediction:
      description: Has the inputs too. `row` is in the test data set if there is one.
      type: object
      additionalProperties: {type: [number, "null"]}
      required: [label, holdout, repeat, row, measured, predicted, error_pct]
      properties:
        label: {type: string}
        holdout: {$ref: "#/components/schemas/Holdout"}
        repeat: {type: integer, minimum: 1}
        row: {$ref: "#/components/schemas/Row"}
        measured: {type: number}
        predicted: {type: [number, "null"]}
        error_pct: {type: [number, "null"]}

    # Keys
    Role: {type: string, enum: [read, write]}
    Key:
      type: object
      additionalProperties: false
      required: [id, created_at, name, role]
      properties:
        id: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        key: {type: string}
