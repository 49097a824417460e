// The only import of the YAML library.
export { dump, EVENT_ID, getScalarValue, parseEvents, SCALAR_STYLE, YAMLException } from "js-yaml";
export type { Event, ScalarEvent } from "js-yaml";
