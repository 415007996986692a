-- One long run or one much-cited memory can make these columns look as if they had a handful of
-- values. A plan made once for all values would then read the whole workspace for each, and
-- erasing, which cascades node by node, would take quadratic time.
ALTER TABLE links ALTER src_id SET (n_distinct = -0.2), ALTER dst_id SET (n_distinct = -0.2);
ALTER TABLE claims ALTER memory_id SET (n_distinct = -0.5), ALTER source_ref SET (n_distinct = -0.5);
ALTER TABLE staleness ALTER node_id SET (n_distinct = -0.5), ALTER cause_id SET (n_distinct = -0.5);
