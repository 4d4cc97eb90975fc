; The definitions that the registry hands an executor for one assembly.
; anchor: definitions
((call_expression function: (member_expression object: (this) property: (property_identifier) @callee)) @site
 (#eq? @callee "definitions")
 (#in? @site "constructor" "setExecutor")
 (#in? @site "ToolsService"))
