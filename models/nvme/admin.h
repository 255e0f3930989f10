#pragma once

#include "models/nvme/identify.h"

namespace twinbed::nvme {

/// Executes admin commands. Not modelled: format, firmware updates, namespace management, power states. An abort
/// always comes too late, as the specification allows.
class Admin final : public Scope {
public:
    Admin(Scope* ssd, const Traits& traits, Queues& queues, Mover& mover, Io& io);

    void execute(Time now, Job& job);

    /// Follows a reset of the queues.
    void reset(Time now);

    /// Completes an event request, now or when one comes. Further errors stay masked until their log has been read.
    void report_error(Time now, std::uint8_t information);

    bool entry_sizes_set = false;  ///< whether CC has the right IOSQES and IOCQES

private:
    void dispatch(Time now, Job& job);
    bool accepts_queue(Time now, Job& job, bool exists);
    void create_submission(Time now, Job& job);
    void create_completions(Time now, Job& job);
    void delete_submission(Time now, Job& job);
    void delete_completions(Time now, Job& job);
    void identify(Time now, Job& job);
    void get_log(Time now, Job& job);
    void set_feature(Time now, Job& job);
    void get_feature(Time now, Job& job);
    void request_event(Time now, Job& job);
    void deliver_event(Time now);
    void reply(Time now, Job& job, const Page& page, std::int64_t size);
    void refuse_feature(Time now, Job& job);
    std::uint32_t queue_counts() const { return (*traits_.queues - 1) * 0x1'0001U; }

    const Traits& traits_;
    Queues& queues_;
    Mover& mover_;
    Io& io_;
    Param<Time> command_time_{this,           "admin_time", 5_us, "How long an admin command takes", between(0_ns, 1_s),
                              Origin::assumed};
    std::uint32_t arbitration_ = 0;
    std::vector<Job*> event_requests_;
    std::optional<std::uint32_t> event_;
    bool errors_masked_ = false;
    SparseMemory scratch_;
    Calendar<Job*> later_{this, [this](Time now, Job* job) { dispatch(now, *job); }};
};

}  // namespace twinbed::nvme
