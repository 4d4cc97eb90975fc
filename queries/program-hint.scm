; The guidance that run_code adds to a result or an error after a denial.
; anchor: escalationGuidance
((call_expression function: (identifier) @callee arguments: (arguments) @arguments) @site
 (#eq? @callee "escalationGuidance")
 (#length? @arguments "1")
 (#in? @site "render"))

((call_expression function: (identifier) @callee arguments: (arguments) @arguments) @site
 (#eq? @callee "escalationGuidance")
 (#length? @arguments "1")
 (#not-in? @site "render")
 (#sees? @site "exec"))
