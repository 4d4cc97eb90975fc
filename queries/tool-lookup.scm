; The registry's get(name, scope).
; anchor: get
((method_definition name: (property_identifier) @name parameters: (formal_parameters) @parameters) @site
 (#eq? @name "get")
 (#mentions? @parameters "name")
 (#mentions? @parameters "scope")
 (#in? @site "ToolRuntime" "ToolsService"))
