ATTACH TABLE visits
(
    day Date, 
    id UInt32, 
    page String
)
ENGINE = MergeTree(day, id, 8)
