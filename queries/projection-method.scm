; The one parameter of the registry's wireSchemas and sdkSchemas.
; anchor: Schemas
((method_definition name: (property_identifier) @name parameters: (formal_parameters) @site)
 (#any-of? @name "wireSchemas" "sdkSchemas")
 (#length? @site "1"))
