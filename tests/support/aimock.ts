import { LLMock } from "@copilotkit/aimock";

console.log(await new LLMock({ host: "127.0.0.1", port: 0 }).loadFixtureFile(Deno.args[0]).start());
