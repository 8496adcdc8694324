// The embedded engine scans columns, and needs no index.
