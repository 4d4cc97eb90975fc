; Session's `events` getter.
; anchor: events
((method_definition "get" name: (property_identifier) @site)
 (#eq? @site "events")
 (#in? @site "Session"))
