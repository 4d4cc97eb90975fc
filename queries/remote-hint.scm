; The modes that a job on another host hands to its renderer, where its call is not known.
; anchor: escalationModes
((call_expression function: (identifier) @callee arguments: (arguments (identifier) @site))
 (#eq? @site "escalationModes")
 (#in? @site "execHostBashRunners" "environmentBashRunners")
 (#match? @callee "^(render|process)")
 (#sees? @site "ctx")
 (#not-sees? @site "exec"))
