; The escalation prose that run_code adds to a result after a denial.
; anchor: escalationGuidance
((call_expression function: (identifier) @callee) @site
 (#eq? @callee "escalationGuidance")
 (#in? @site "render"))
