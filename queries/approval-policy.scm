; The rule that a session's approval policy is its overrideOf, else config.policy.
; anchor: overrideOf
((binary_expression left: (call_expression) @override operator: "??" right: (member_expression) @default) @site
 (#mentions? @override "overrideOf")
 (#mentions? @default "config")
 (#mentions? @default "policy")
 (#in? @site "ApprovalService"))
