// The only import of the JSON Schema library, which is slow to load.
export { Ajv, type ErrorObject, type Options } from "ajv";
export { Ajv2020 } from "ajv/dist/2020.js";
