; Session's `events` getter.
; anchor: events
((method_definition name: (property_identifier) @site) @method
 (#eq? @site "events")
 (#match? @method "^get\\b")
 (#in? @site "Session"))
