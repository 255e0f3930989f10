#include "tb/workloads/fio/vocabulary.h"

#include <array>
#include <map>

#include "tb/os/text_file.h"

namespace twinbed::fio {
namespace {

struct OptionFamily {
    Treatment::Kind kind;
    std::string_view reason;
    std::string_view names;  ///< each may be followed by =value for every value that is harmless
};

constexpr Treatment::Kind is_modelled = Treatment::Kind::modelled;
constexpr Treatment::Kind is_ignored = Treatment::Kind::ignored;
constexpr Treatment::Kind is_refused = Treatment::Kind::refused;

constexpr std::array option_families{
    OptionFamily{
        is_modelled, "",
        "name wait_for filename directory filename_format rw bs ba bsrange bssplit randrepeat randseed norandommap "
        "ioengine iodepth iodepth_batch iodepth_batch_complete_min iodepth_batch_complete_max iodepth_low size io_size "
        "filesize offset offset_increment offset_align number_ios random_distribution percentage_random nrfiles "
        "file_service_type fadvise_hint fsync fdatasync direct buffered loops numjobs startdelay runtime time_based "
        "ramp_time verify do_verify verify_pattern write_iolog read_iolog replay_no_stall replay_redirect "
        "replay_time_scale replay_skip rwmixread rwmixwrite thinktime thinktime_blocks rate rate_iops rate_process "
        "invalidate sync end_fsync fsync_on_close exitall stonewall new_group group_reporting percentile_list "
        "continue_on_error kb_base iomem_align hipri sqthread_poll gpu_dev_ids cuda_io"},
    OptionFamily{
        is_ignored, "the report has a form of its own",
        "description per_job_logs write_bw_log bwavgtime write_lat_log write_iops_log iopsavgtime log_entries "
        "log_avg_msec log_hist_msec log_hist_coarseness write_hist_log log_max_value log_offset log_prio "
        "log_compression "
        "log_compression_cpus log_store_compressed log_unix_epoch log_alternate_epoch log_alternate_epoch_clock_id "
        "block_error_percentiles stats clat_percentiles lat_percentiles slat_percentiles significant_figures disk_util "
        "unified_rw_reporting error_dump unit_base"},
    OptionFamily{is_ignored, "measuring takes no simulated time",
                 "clocksource gtod_reduce gtod_cpu disable_lat disable_clat disable_slat disable_bw_measurement"},
    OptionFamily{
        is_ignored, "the drive neither compresses nor deduplicates",
        "zero_buffers refill_buffers scramble_buffers buffer_pattern buffer_compress_percentage buffer_compress_chunk "
        "dedupe_percentage dedupe_mode dedupe_working_set_percentage dedupe_global"},
    OptionFamily{
        is_ignored, "the twin decides where jobs and their buffers are",
        "thread nice cpumask cpus_allowed cpus_allowed_policy numa_cpu_nodes numa_mem_policy sqthread_poll_cpu uid gid "
        "hugepage-size"},
    OptionFamily{is_ignored, "files are laid out before the run and exist only on the simulated drive",
                 "unique_filename fallocate overwrite create_serialize create_fsync create_on_open allow_file_create "
                 "allow_mounted_write unlink"},
    OptionFamily{
        is_ignored, "the twin has its own way of recognising what was written",
        "verify_interval verify_offset verify_fatal verify_dump verify_async verify_async_cpus verify_state_save "
        "experimental_verify"},
    OptionFamily{is_ignored, "the twin has its own random numbers", "random_generator allrandrepeat softrandommap"},
    OptionFamily{is_ignored, "the host's cost of an I/O is one figure for all variants of an engine",
                 "fixedbufs registerfiles nonvectored userspace_reap"},
    OptionFamily{is_ignored, "it tunes something that is not in use",
                 "read_iolog_chunked rate_cycle flow_id flow_sleep latency_window latency_percentile latency_run "
                 "cgroup_nodelete "
                 "steadystate_duration steadystate_ramp_time verify_backlog_batch trim_verify_zero trim_backlog_batch "
                 "merge_blktrace_scalars merge_blktrace_iters"},
    OptionFamily{is_ignored, "a pause is as long whether the job spins or sleeps", "thinktime_spin"},
    OptionFamily{is_refused, "the twin runs no commands and no profiles", "exec_prerun exec_postrun profile"},
    OptionFamily{is_refused, "zones are not modelled",
                 "zonemode=none zonesize=0 zonecapacity=0 zonerange=0 zoneskip=0 read_beyond_wp=0 max_open_zones=0 "
                 "job_max_open_zones=0 ignore_zone_limits=0 zone_reset_threshold zone_reset_frequency"},
    OptionFamily{
        is_refused, "I/O priorities and schedulers are not modelled",
        "prio=0 prioclass=0 cmdprio_percentage=0 cmdprio_class=0 cmdprio=0 cmdprio_bssplit ioscheduler=none cgroup "
        "cgroup_weight"},
    OptionFamily{is_refused, "steering or ending a job by what it achieves is not modelled",
                 "rate_min=0 rate_iops_min=0 max_latency=0 latency_target=0 steadystate flow=0 exit_what=group "
                 "exitall_on_error=0 "
                 "ignore_error fill_device=0"},
    OptionFamily{is_refused, "only a pass of verification after the writes is modelled",
                 "verify_only=0 verify_backlog=0 verify_state_load=0 trim_percentage=0 trim_backlog=0"},
    OptionFamily{is_refused, "this way of issuing I/O is not modelled",
                 "io_submit_mode=inline serialize_overlap=0 lockfile=none atomic=0 write_barrier=0 sync_file_range "
                 "write_hint=none "
                 "nowait=0 uncached=0 force_async=0 hipri_percentage=100 cmd_type=nvme thinktime_blocks_type=complete "
                 "thinktime_iotime=0 rate_ignore_thinktime=0"},
    OptionFamily{
        is_refused, "this way of choosing offsets and sizes is not modelled",
        "bs_unaligned=0 bs_is_seq_rand=0 rw_sequencer=sequential replay_scale=1 replay_align=0 merge_blktrace_file"},
    OptionFamily{is_refused, "this handling of files and memory is not modelled",
                 "opendir file_append=0 openfiles=0 create_only=0 pre_read=0 unlink_each_loop=0 lockmem=0 "
                 "mem=malloc=shm=shmhuge=mmap=mmaphuge=mmapshared"},
};

const std::map<std::string, Treatment>& treatments() {
    static const std::map<std::string, Treatment> table = [] {
        std::map<std::string, Treatment> all;
        for (const OptionFamily& family : option_families) {
            for (const std::string& entry : split_at(family.names, " ")) {
                const std::vector<std::string> parts = split_at(entry, "=");
                all[parts[0]] = {family.kind, family.reason, {parts.begin() + 1, parts.end()}};
            }
        }
        return all;
    }();
    return table;
}

const std::map<std::string, std::string>& option_aliases() {
    static const std::map<std::string, std::string> table{
        {"readwrite", "rw"},
        {"blocksize", "bs"},
        {"blockalign", "ba"},
        {"blocksize_range", "bsrange"},
        {"blocksize_unaligned", "bs_unaligned"},
        {"iodepth_batch_submit", "iodepth_batch"},
        {"iodepth_batch_complete", "iodepth_batch_complete_min"},
        {"io_limit", "io_size"},
        {"fill_fs", "fill_device"},
        {"fileoffset", "offset"},
        {"nr_files", "nrfiles"},
        {"timeout", "runtime"},
        {"iomem", "mem"},
        {"mem_align", "iomem_align"},
        {"ratemin", "rate_min"},
        {"ratecycle", "rate_cycle"},
        {"wait_for_previous", "stonewall"},
        {"disable_bw", "disable_bw_measurement"},
        {"ss", "steadystate"},
        {"ss_dur", "steadystate_duration"},
        {"ss_ramp", "steadystate_ramp_time"},
        {"threads", "thread"},  // which two of fio's own examples use
    };
    return table;
}

}  // namespace

std::string main_name_of(const std::string& key) {
    const auto alias = option_aliases().find(key);
    return alias == option_aliases().end() ? key : alias->second;
}

const Treatment* treatment_of(const std::string& name) {
    const auto found = treatments().find(name);
    return found == treatments().end() ? nullptr : &found->second;
}

std::vector<std::string> all_option_names() {
    std::vector<std::string> names;
    for (const auto& entry : treatments()) names.push_back(entry.first);
    for (const auto& entry : option_aliases()) names.push_back(entry.first);
    return names;
}

}  // namespace twinbed::fio
