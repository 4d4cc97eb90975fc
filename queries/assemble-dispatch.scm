; The call that runs the system-prompt/assemble waterfall on `assembly`.
; anchor: system-prompt/assemble
((call_expression function: (member_expression property: (property_identifier) @method) arguments: (arguments (string) @event) @arguments) @site
 (#eq? @method "waterfall")
 (#mentions? @event "system-prompt/assemble")
 (#mentions? @arguments "assembly"))
