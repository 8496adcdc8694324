// A table reads a few runs at a time, and a warning the few that are flagged or astray. Each would else scan them all.
CREATE INDEX sbl_label_run IF NOT EXISTS FOR (n:Label) ON (n.run);
CREATE INDEX sbl_label_flag IF NOT EXISTS FOR (n:Label) ON (n.flag);
CREATE INDEX sbl_judgment_astray IF NOT EXISTS FOR (n:Judgment) ON (n.astray);
