; The arguments with which an assembly's @context asks the registry for native or SDK schemas.
; anchor: Schemas
((call_expression
   function: (member_expression object: (this) property: (property_identifier) @method)
   arguments: (arguments (member_expression object: (identifier) @context property: (property_identifier) @key)) @site)
 (#any-of? @method "wireSchemas" "sdkSchemas")
 (#eq? @key "scope")
 (#length? @site "1"))
