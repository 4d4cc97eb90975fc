; The schemas from which the Code Mode SDK section is rendered.
; anchor: sdkSchemas
((call_expression
   function: (member_expression object: (this) property: (property_identifier) @method)
   arguments: (arguments (member_expression object: (identifier) @context property: (property_identifier) @key))) @site
 (#eq? @method "sdkSchemas")
 (#eq? @key "scope")
 (#in? @site "text"))

((call_expression
   function: (member_expression object: (this) property: (property_identifier) @method)
   arguments: (arguments (identifier) @context)) @site
 (#eq? @method "sdkSchemas")
 (#eq? @context "context")
 (#in? @site "text"))
