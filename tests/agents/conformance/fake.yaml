# What the scenarios of @modelcontextprotocol/conformance ask a server to have.
tools:
  test_simple_text: { description: Text., result: This is a simple text response for testing. }
  test_image_content:
    description: An image.
    stub:
      content:
        - &image
          type: image
          mimeType: image/png
          data: &png iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==
  test_audio_content:
    description: Audio.
    stub: { content: [{ type: audio, mimeType: audio/wav, data: UklGRiQAAABXQVZF }] }
  test_embedded_resource:
    description: A resource.
    stub:
      content:
        - &resource
          type: resource
          resource: { uri: "test://embedded-resource", mimeType: text/plain, text: Inside. }
  test_multiple_content_types:
    description: Several blocks.
    stub: { output: Several., content: [*image, *resource] }
  test_tool_with_progress:
    description: Reports progress.
    stub: {
      output: Done.,
      progress: [{ progress: 0, total: 100 }, { progress: 50, total: 100 }, { progress: 100, total: 100 }],
    }
  test_error_handling: { description: An error., stub: { error: It failed. } }
  json_schema_2020_12_tool:
    description: Has a schema of 2020-12.
    result: ok
    input_schema:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      $defs:
        address: { $anchor: addressDef, type: object, properties: { street: { type: string }, city: { type: string } } }
      properties:
        name: { type: string }
        address: { $ref: "#/$defs/address" }
        contactMethod: { type: string, enum: [phone, email] }
        phone: { type: string }
        email: { type: string }
      allOf: [{ anyOf: [{ required: [phone] }, { required: [email] }] }]
      if: { properties: { contactMethod: { const: phone } }, required: [contactMethod] }
      then: { required: [phone] }
      else: { required: [email] }
      additionalProperties: false
resources:
  test://static-text: { description: Text., mime_type: text/plain, text: Some text. }
  test://static-binary: { description: Bytes., mime_type: image/png, blob: *png }
  test://watched-resource: { description: Watched., text: Unchanging. }
  test://template/{id}/data: { description: By id., mime_type: application/json, text: '{"id":"{id}"}' }
prompts:
  test_simple_prompt: { description: Text., messages: A simple prompt. }
  test_prompt_with_arguments:
    description: Has arguments.
    arguments: [{ name: arg1, required: true }, { name: arg2, required: true }]
    messages: "Got {arg1} and {arg2}."
  test_prompt_with_embedded_resource:
    description: Has a resource.
    arguments: [{ name: resourceUri, required: true }]
    messages: [{ role: user, content: { type: resource, resource: { uri: "{resourceUri}", text: Inside. } } }]
  test_prompt_with_image: { description: Has an image., messages: [{ role: user, content: *image }] }
