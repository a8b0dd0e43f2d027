// A user's program on a client that openapi-typescript generates as `bsfcd.d.ts`. It prints what it was told.
import createClient from "openapi-fetch";
import type { paths } from "./bsfcd.js";

declare const process: { argv: string[] };
const [, , baseUrl, key] = process.argv;
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}`, Prefer: "wait=60" } });

// Routes that can also send a file have `string` among their types.
async function answer<T>(call: Promise<{ data?: T; error?: { detail: string } }>): Promise<Exclude<T, string>> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(error?.detail);
  return data as Exclude<T, string>;
}

const points = [1000, 2000, 3000, 4000].flatMap((speed) =>
  [40, 80, 120, 160].flatMap((torque) =>
    [10, 20, 30].map((spark) => ({
      speed_rpm: speed,
      torque_nm: torque,
      spark_deg: spark,
      b: 200 + speed / 100 + 2000 / torque + (spark - 20) ** 2 / 10,
    })),
  ),
);
const dataset = await answer(
  api.POST("/v1/datasets", {
    params: { query: { columns: { "col.bsfc_g_kwh": "b" } } },
    body: { points, inputs: ["speed_rpm", "torque_nm", "spark_deg"] },
  }),
);
const model = await answer(api.POST("/v1/models", { body: { dataset: dataset.id } }));
await answer(api.POST("/v1/models", { body: { dataset: dataset.id, method: "rf", params: { trees: 5 } } }));
const path = { id: model.id };

const inputs = { speed_rpm: 2000, torque_nm: 80, spark_deg: 20 };
const point = await answer(api.GET("/v1/models/{id}/predict", { params: { path, query: { inputs } } }));
const batch = await answer(api.POST("/v1/models/{id}/predict", { params: { path }, body: { points: [inputs] } }));
const query = { x_values: [2000, 3000], y_values: [80, 120], fixed: { spark_deg: 20 } };
const map = await answer(api.GET("/v1/models/{id}/map", { params: { path, query } }));
const optima = await answer(
  api.POST("/v1/models/{id}/optimize", { params: { path }, body: { at: [{ speed_rpm: 2000, torque_nm: 80 }] } }),
);
const suggested = await answer(api.POST("/v1/models/{id}/suggest", { params: { path }, body: { count: 2 } }));
const trace = [0, 1800, 3600].map((time_s) => ({ time_s, ...inputs }));
const cycle = await answer(api.POST("/v1/models/{id}/cycle", { params: { path }, body: { points: trace } }));
const plan = await answer(
  api.POST("/v1/plans", { body: { count: 5, bounds: { speed_rpm: [1000, 4000], torque_nm: [20, 160] } } }),
);
const benchmark = await answer(
  api.POST("/v1/benchmarks", { body: { dataset: dataset.id, methods: ["knn"], repeats: 1 } }),
);
const renamed = await answer(api.PATCH("/v1/models/{id}", { params: { path }, body: { tags: ["typed"] } }));

console.log(
  JSON.stringify({
    bsfc: [point.bsfc_g_kwh, batch.predictions[0].bsfc_g_kwh, "x" in map && map.bsfc_g_kwh?.[0][0]],
    axis: "x" in map && map.x.values,
    spark: optima.points[0].spark_deg,
    counts: [suggested.points.length, plan.points.length],
    fuel: cycle.fuel_g,
    status: benchmark.status,
    tags: renamed.tags,
  }),
);
