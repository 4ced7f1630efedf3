// Calls the server through the types that openapi-typescript made. The test writes schema.ts and server.ts.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";
import { baseUrl } from "./server.js";

type Schemas = components["schemas"];
const client = createClient<paths>({ baseUrl });

function expectEqual(got: unknown, wanted: unknown): void {
  if (JSON.stringify(got) !== JSON.stringify(wanted)) throw new Error(`got ${JSON.stringify(got)}`);
}

function tensor(output: Schemas["TypedTensor"] | Schemas["Resident"] | undefined): Schemas["TypedTensor"] {
  if (!output || "ref" in output) throw new Error("expected a tensor");
  return output;
}

const clipped = await client.POST("/v1/ops/ClipByValue", {
  body: { t: [-2, 0.25, "Infinity"], clip_value_min: 0, clip_value_max: 1 },
});
expectEqual(tensor(clipped.data?.output).data, [0, 0.25, 1]);

const total = await client.POST("/v1/ops/Sum", {
  body: { input: { dtype: "int8", data: [[[1, 2], [3, 4]]] }, reduction_indices: [1] },
});
expectEqual(total.data?.output, { dtype: "int8", shape: [1, 2], data: [[4, 6]] });

const product = await client.POST("/v1/ops/SparseMatrixMatMul", {
  body: {
    a: { dense_shape: [1, 2], row_pointers: [0, 1], col_indices: [1], values: [2.5] },
    b: [[2]],
    transpose_a: true,
    T: "float32",
  },
});
expectEqual(product.data?.output, { dtype: "float32", shape: [2, 1], data: [[0], [5]] });

const { error } = await client.POST("/v1/ops/InvertPermutation", { body: { x: [7] } });
expectEqual([error?.status, error?.code, error?.argument], [422, "INVALID_ARGUMENT", "x"]);

export const mistakes: Schemas["SumRequest"][] = [
  // @ts-expect-error An input is missing.
  { input: [1] },
  // @ts-expect-error The attr is mistyped.
  { input: [1], reduction_indices: 0, keepdims: true },
  // @ts-expect-error Sum takes no bools.
  { input: [1], reduction_indices: 0, T: "bool" },
  // @ts-expect-error A string is no number.
  { input: [["12"]], reduction_indices: 0 },
];
