"""Calls the server at argv[1] with KServe's client. Stdin has each op's example."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.infer_type import RequestedOutput
from kserve.utils.numpy_codec import from_np_dtype

URL = sys.argv[1]


async def infer(client, op, arrays, binary=True, **options):
    inputs = []
    for name, array in arrays.items():
        inputs.append(InferInput(name, list(array.shape), from_np_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array, binary)
    response = await client.infer(URL, InferRequest(op, inputs, **options), model_name=op)
    return {output.name: output.as_numpy().tolist() for output in response.outputs}


async def main():
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        assert await client.is_server_live(URL) and await client.is_server_ready(URL)
        assert await client.is_model_ready(URL, "Abs") and not await client.is_model_ready(URL, "Absolute")

        for op, example in json.load(sys.stdin).items():
            arrays = {name: np.array(data, dtype) for name, (dtype, data) in example["inputs"].items()}
            reply = await infer(client, op, arrays, parameters=example["attrs"])
            assert example["outputs"].items() <= reply.items(), (op, reply)

        x = {"x": np.float32([-1, 2])}
        assert await infer(client, "Abs", x, binary=False) == {"y": [1, 2]}
        assert await infer(client, "Abs", x, parameters={"binary_data_output": True}) == {"y": [1, 2]}
        binary_y = RequestedOutput("y", parameters={"binary_data": True})
        assert await infer(client, "Abs", x, request_outputs=[binary_y]) == {"y": [1, 2]}
        assert await infer(client, "Abs", {"x": np.float32([])}) == {"y": []}
        try:
            await infer(client, "Abs", x, parameters={"t": "float32"})
        except httpx.HTTPStatusError as error:
            assert "'t' is not a known key" in str(error), error
        else:
            raise AssertionError("a mistyped attr was accepted")


asyncio.run(main())
