#pragma once

#include "models/core/counter.h"

namespace twinbed::matmul {

/// What a server can report. The defects of the original only watch its control flow, and never steer it.
struct ServerFindings : Scope {
    explicit ServerFindings(Scope* part) : Scope(part) {}

    Finding timed_out{this, "job-timeout", "Repaired: a job was given up, because chunks of it did not come"};
    Finding malformed{this, "malformed-request", "Repaired: a request was ignored, because it cannot be right"};
    Finding full{this, "server-full", "Repaired: a request was ignored, because there was no room for its job"};
    Counter duplicates{this, "duplicates", "Repaired: requests that had come before"};
    Finding rough{this, "rough-estimate", "The multiply, whose time is rough at this size, took much of a job's"};

    Finding d1{this, "d1-chunk-misplaced", "A short last chunk was stored at its id times its own size"};
    Finding d2{this, "d2-split-across-queues", "A job's packets went to several queues, which are counted apart"};
    Finding d3{this, "d3-lost-packet", "Packets are only counted, and there is no timeout, so a loss stalls the job"};
    Finding d4{this, "d4-miscount", "An extra packet started the multiply early, or stepped over the test for it"};
    Finding d5{this, "d5-ring-unread", "Packets came while the receive kernel was being stopped, or was not running"};
    Finding d6{this, "d6-semaphore-restart", "The relaunched kernel began at semaphore 0, and the CPU did not"};
    Finding d7{this, "d7-stale-total", "A block reported a total_chunks that its packets did not have"};
    Finding d8{this, "d8-semaphore-overwritten", "The GPU wrote a semaphore that the CPU had not read"};
    Finding d9{this, "d9-unchecked-header", "A request that cannot be right was used"};
    Finding d10{this, "d10-send-buffer-reused", "A send buffer was rewritten before the NIC had read it"};
    Finding d11{this, "d11-send-ring-overflow", "A send descriptor was rewritten before the NIC had read it"};
    Finding d12{this, "d12-log-per-packet", "The CPU logged a line for each packet that the GPU sent"};
    Finding d13{this, "d13-dialect-mismatch", "Requests came in the other dialect"};
};

}  // namespace twinbed::matmul
