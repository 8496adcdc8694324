// Leaves a marker that names no ledger, so that a crash while deleting leads to another rebuild.
MERGE (p:Projection {id: 0})
SET p = {id: 0, ledger: '', version: 0, size: 0, root: ''}
