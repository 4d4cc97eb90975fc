; The escalation prose that run_code adds to an error after a denial.
; anchor: escalationGuidance
((call_expression function: (identifier) @callee) @site
 (#eq? @callee "escalationGuidance")
 (#sees? @site "exec"))
