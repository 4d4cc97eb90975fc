; What projectToolSchema projects for an assembly: a directly callable @entry, or a program's @binding.
; anchor: projectToolSchema
((call_expression function: (identifier) @callee arguments: (arguments (_) @site @entry))
 (#eq? @callee "projectToolSchema")
 (#first? @site)
 (#in? @site "constructor" "describe")
 (#in? @site "ToolsService" "PtcExecutor"))

((call_expression function: (identifier) @callee arguments: (arguments (_) @site @binding))
 (#eq? @callee "projectToolSchema")
 (#first? @site)
 (#in? @site "renderSdk")
 (#sees? @site "toolStep"))
