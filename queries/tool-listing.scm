; The registry's method that lists a scope's tools: getAll where it has setRoot, else schemas.
; anchor: scope
((class_body (method_definition name: (property_identifier) @site)) @class
 (#eq? @site "schemas")
 (#not-mentions? @class "setRoot")
 (#in? @site "ToolRuntime" "ToolsService"))

((class_body (method_definition name: (property_identifier) @site)) @class
 (#eq? @site "getAll")
 (#mentions? @class "setRoot")
 (#in? @site "ToolsService"))
