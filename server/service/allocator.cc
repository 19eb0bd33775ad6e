#include <jemalloc/jemalloc.h>

// The daemon and its workers allocate with jemalloc, and so do the drivers in them: glibc's heap
// keeps growing around the holes that pipelines and messages of all ages leave.
//
// Each stream has a thread, and each arena keeps megabytes of the largest messages that have passed
// through it, so there are few arenas. The background thread returns their free memory to the
// system within a second, also once the process has gone idle. The default of ten would keep more
// of a CPU device's freed buffers than it has live ones.
const char* malloc_conf = "narenas:4,background_thread:true,dirty_decay_ms:1000";
