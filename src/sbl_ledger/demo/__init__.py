"""The demo's material. All of it is synthetic: no model was asked, and no person labelled anything."""
