"""The service as one would write it in Python, on uvloop, httptools and orjson."""

import hmac
import io
import os

import numpy as np
import onnxruntime
import orjson
import pandas as pd
import psycopg
from fastapi import FastAPI, HTTPException, Request, Response
from harness import KEY
from peer_fits import gaussian_process, sklearn_forest
from skl2onnx import to_onnx
from workloads import TARGET, served

ONE_THREAD = onnxruntime.SessionOptions()
ONE_THREAD.intra_op_num_threads = 1


def models_of(x, y):
    forest = sklearn_forest(x, y)
    compiled = onnxruntime.InferenceSession(
        to_onnx(forest, x.astype(np.float32)).SerializeToString(), ONE_THREAD
    )
    return {
        "gp": gaussian_process(x, y),
        "rf": forest.predict,
        "onnx": lambda at: compiled.run(None, {"X": at.astype(np.float32)})[0][:, 0],
    }


MODELS, RANGES = {}, {}
for data_name, table in served().items():
    inputs = table.iloc[:, :2].to_numpy()
    for kind, predictor in models_of(inputs, table[TARGET].to_numpy()).items():
        MODELS[f"{kind}-{data_name}"], RANGES[f"{kind}-{data_name}"] = predictor, (
            inputs.min(0),
            inputs.max(0),
        )

app = FastAPI()


def check_key(request):
    if not hmac.compare_digest(request.headers.get("authorization", ""), f"Bearer {KEY}"):
        raise HTTPException(401)


def answer(value):
    return Response(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def columns(model, at, intervals):
    bsfc, deviation = (
        MODELS[model](at, return_std=True)
        if intervals and model.startswith("gp")
        else (MODELS[model](at), None)
    )
    bounds = (
        {}
        if deviation is None
        else {"bsfc_low_g_kwh": bsfc - 1.96 * deviation, "bsfc_high_g_kwh": bsfc + 1.96 * deviation}
    )
    return {"bsfc_g_kwh": bsfc, "fuel_g_h": bsfc * at[:, 0] * at[:, 1] * np.pi / 30000, **bounds}


@app.get("/v1/models/{model}/predict")
async def predict(request: Request, model: str, speed_rpm: float, torque_nm: float):
    check_key(request)
    return answer(
        {name: values[0] for name, values in columns(model, np.array([[speed_rpm, torque_nm]]), True).items()}
    )


@app.post("/v1/models/{model}/predict")
async def predict_batch(request: Request, model: str):
    check_key(request)
    body = await request.body()
    if not body.startswith(b"{"):
        table = pd.read_csv(io.BytesIO(body))
        return Response(table.assign(**columns(model, table.to_numpy(), True)).to_csv(index=False))
    at = np.array([(point["speed_rpm"], point["torque_nm"]) for point in orjson.loads(body)["points"]])
    found = {"speed_rpm": at[:, 0], "torque_nm": at[:, 1], **columns(model, at, True)}
    rows = zip(*(values.tolist() for values in found.values()))
    return answer({"predictions": [dict(zip(found, row)) for row in rows]})


@app.get("/v1/models/{model}/map")
async def show_map(request: Request, model: str, nx: int, ny: int):
    check_key(request)
    x, y = (np.linspace(least, most, count) for least, most, count in zip(*RANGES[model], (nx, ny)))
    cells = columns(model, np.column_stack([grid.ravel() for grid in np.meshgrid(x, y)]), False)
    return answer({"x": x, "y": y, **{name: values.reshape(ny, nx) for name, values in cells.items()}})


@app.post("/v1/datasets", status_code=201)
async def upload(request: Request):
    """pandas checks the table; COPY gets the bytes as they came, which spares writing them again."""
    check_key(request)
    body = await request.body()
    table = pd.read_csv(io.BytesIO(body), dtype=float, engine="pyarrow")
    with psycopg.connect(os.environ["DATABASE_URL"]) as database:
        database.execute("DROP TABLE IF EXISTS points")
        database.execute("CREATE TABLE points (speed_rpm float8, torque_nm float8, bsfc_g_kwh float8)")
        with database.cursor().copy("COPY points FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(body)
    return {"rows": len(table), "min": table.min().tolist(), "max": table.max().tolist()}
