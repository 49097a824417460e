// The floor: a server that parses the body and says one thing.
Deno.serve({ hostname: "127.0.0.1", port: Number(Deno.args.at(-1)) }, async (request) => {
  JSON.parse(await request.text());
  return new Response('{"content":"The refund has been started"}');
});
