// What the page reads of the API's answers; openapi.yaml has them in full.

type Plotly = typeof import("plotly.js");
/** A row for each y. */
type Matrix = (number | null)[][];
/** Values by column name. */
type Point = Record<string, number>;
type Json = Record<string, unknown>;

type Kind = "datasets" | "models" | "benchmarks";

interface Resource {
  id: string;
  created_at: string;
  name: string | null;
  tags?: string[];
}

interface Job extends Resource {
  status: "queued" | "running" | "ready" | "failed";
  progress: number;
  error?: string;
  /** Null for a model that came as a file. */
  dataset: string | null;
  inputs: string[];
  warnings?: string[];
}

interface Problem {
  status: number;
  detail: string;
  columns?: string[];
  column?: string;
  pointer?: string;
  option?: string;
  choices?: string[];
  samples?: string[][];
}

interface Suffix {
  suffix: string;
  unit: string;
}

interface Unit {
  name: string;
  family: string | null;
  quantity: string;
  unit: string;
}

interface Column {
  name: string;
  source: string | null;
  source_unit: string | null;
  role?: string;
  levels?: (string | number)[];
  min: number;
  max: number;
}

type Fact = keyof typeof import("./draw/names.js").FACTS;

interface Dataset extends Resource, Partial<Record<Fact, number | null>> {
  revision: number;
  revises?: string | null;
  extends: string | null;
  superseded_by: string | null;
  exclude?: number[];
  /** What the user stated. */
  options?: Json;
  samples?: string[][];
  file_name?: string | null;
  rows: number;
  inputs: string[] | null;
  settings: string[] | null;
  headers: string[];
  ignored_columns: string[];
  dialect: { sheet?: string; encoding?: string; decimal?: string };
  columns: Column[];
  warnings: string[];
  full_load: Point[] | null;
  motoring: Point[] | null;
}

interface Parameter {
  name: string;
  type: string;
  default: unknown;
  min?: number;
  max?: number;
  choices?: string[];
  help: string;
}

interface Method {
  name: string;
  help: string;
  params: Parameter[];
}

interface Validation {
  scheme: string;
  by?: string;
  dataset?: string;
  rmse: number;
  mape_pct: number | null;
  r2: number | null;
  outliers: number[];
}

interface ModelResponse {
  name: string;
  validation: Validation | null;
  relevance?: Point | null;
}

type Where = Record<string, string | number | (string | number)[]>;

/** A request to train. */
type Recipe = {
  dataset: string | null;
  inputs: string[];
  targets: string[];
  name?: string | null;
  method?: string;
  params?: Json;
  where?: Where | null;
  prior?: string | null;
  seed?: number;
  exclude?: number[];
  validate?: boolean | { by?: string; dataset?: string };
};

interface Model extends Job {
  method: string;
  target: string;
  targets?: string[];
  responses?: ModelResponse[];
  where?: Where | null;
  prior?: string | null;
  params: Json;
  seed: number;
  exclude: number[];
  ranges: Record<string, { min: number; max: number }>;
  fitted: Json;
  fit_seconds: number;
  validation: Validation | null;
}

interface MapAxis {
  name: string;
  values: number[];
}

/** Its further members are matrices, whose names depend on the target. */
interface EngineMap extends Json {
  target: string;
  x: MapAxis;
  y: MapAxis | null;
  fixed: Point;
  inside: boolean[][];
  reachable?: (boolean | null)[][];
  significant?: (boolean | null)[][];
  best: Point | null;
  table_error_pct?: { mean: number; max: number } | null;
  full_load: Record<string, number[]> | null;
}

/** All that is drawn of a model. */
interface Scene {
  model: Model;
  dataset: Dataset;
  map: EngineMap;
  /** Of the data set; a sample if it is large. */
  points: Point[];
}

type Optimum = Point & { feasible: boolean; at_bound: string[]; reason: string | null };

interface Optima {
  points: Optimum[];
  totals?: Point;
  reason?: string | null;
  warnings?: string[];
  front?: (Point & { totals?: Point; points?: Optimum[] })[];
  x?: MapAxis;
  y?: MapAxis | null;
  tables?: Record<string, Matrix>;
}

interface CycleTotals extends Json {
  totals?: Point;
  warnings: string[];
}

interface Spread {
  mean: number | null;
  sd: number | null;
}

type Metric = "rmse" | "nmse" | "mae" | "mape_pct" | "r2" | "training_r2" | "fit_seconds";

interface Result extends Record<Metric, Spread> {
  label: string;
  inputs: string[];
  repeats: number;
  params: { hidden?: number[]; epochs?: number };
  holdout: number | null;
  error: string | null;
  relative_error: { mean_pct: number | null; variance_permille: number | null; bands_pct: number[] | null };
  fitted: { head_r2?: number[] } | null;
}

interface Benchmark extends Job {
  preset: string;
  target?: string;
  repeats: number;
  test_dataset: string | null;
  results: Result[];
}

type Prediction = Point & { label: string; holdout: number | null };

/** One stay at an address. Its signal is aborted when the user moves on. */
interface Visit {
  id: string;
  tab: string;
  query: Record<string, string>;
  signal: AbortSignal;
  show(...children: import("./draw/dom.js").Child[]): void;
  /** Aborts the signal. */
  leave(): void;
  reload(): void;
}

type View = (visit: Visit) => Promise<void>;
