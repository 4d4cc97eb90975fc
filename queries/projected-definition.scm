; Each definition that the registry's wireSchemas and sdkSchemas turn into a schema.
; anchor: schemaOf
((call_expression function: (member_expression property: (property_identifier) @callee) arguments: (arguments (_) @site))
 (#eq? @callee "schemaOf")
 (#first? @site)
 (#in? @site "wireSchemas" "sdkSchemas"))
