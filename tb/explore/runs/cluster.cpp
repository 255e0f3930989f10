// Both ends of a run on a Dask cluster. tools/python/twinbed/dask_runs.py stands between them.

#include <fstream>
#include <set>

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "platforms/inputs.h"
#include "platforms/library.h"
#include "tb/explore/runs/runner.h"
#include "tb/os/descriptor.h"
#include "tb/os/process.h"
#include "tb/os/temporary_folder.h"

namespace twinbed::explore {
namespace {

/// The Python program that talks to the scheduler. Each message to it or from it is a line of JSON.
class DaskClient : Pinned {
public:
    explicit DaskClient(const std::string& address) {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot start Dask's client");
        socket_ = Descriptor(ends[0]);
        const Descriptor theirs(ends[1]);
        const char* python = std::getenv("TWINBED_PYTHON");
        prepend_to_variable("PYTHONPATH", data_folder() / "tools" / "python");
        const Words words{"/usr/bin/env", python ? python : "python3", "-m", "twinbed.dask_runs", address,
                          own_program()};
        process_ = start_process(
            {.words = words, .files = {{*theirs, STDIN_FILENO}, {*theirs, STDOUT_FILENO}}, .in_own_group = true});
    }

    /// The scheduler cancels the work of a client that has gone.
    ~DaskClient() {
        kill(-process_, SIGTERM);
        exit_status_of(process_);
    }

    void send(const Json& message) {
        const std::string line = dump(message) + "\n";
        for (std::string_view rest = line; !rest.empty();) {
            const ssize_t sent = ::send(*socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
            if (sent < 0 && errno != EINTR) return;  // receive() tells why
            rest.remove_prefix(std::max<ssize_t>(sent, 0));
        }
    }

    /// Null after a moment without a message.
    Json receive() {
        constexpr int moment = 100;  // ms
        pollfd readable{*socket_, POLLIN, 0};
        if (inbox_.find('\n') == std::string::npos && poll(&readable, 1, moment) > 0) {
            std::array<char, 1 << 14> chunk{};
            const ssize_t size = read(*socket_, chunk.data(), chunk.size());
            if (size <= 0) return {{"error", "Dask's client has ended"}};
            inbox_.append(chunk.data(), size);
        }
        const std::size_t end = inbox_.find('\n');
        if (end == std::string::npos) return nullptr;
        Json message = Json::parse(inbox_.substr(0, end));
        inbox_.erase(0, end + 1);
        return message;
    }

private:
    Descriptor socket_;
    pid_t process_;
    std::string inbox_;
};

class ClusterRunner final : public Runner {
public:
    ClusterRunner(const Workers& workers, Terms terms, const Outline& outline, const Words& files)
        : client_(workers.dask),
          most_(workers.jobs > 0 ? workers.jobs : usual_backlog),
          job_{{"seconds", terms.limits.seconds},
               {"bytes", terms.limits.bytes},
               {"kept", terms.kept},
               {"sample", outline.arguments},
               {"fingerprint", outline.fingerprint()}},
          files_(files.begin(), files.end()) {
        catch_interrupts();
        Json greeting;
        while (greeting.is_null() && !interrupt_requested()) greeting = client_.receive();
        if (greeting.contains("error")) throw InputError({"--dask " + workers.dask}, greeting["error"]);
        client_.send({{"files", files_}});
    }

    bool has_room() const override { return sent_.size() < most_; }
    bool idle() const override { return sent_.empty(); }

    void start(std::size_t tag, const Words& arguments) override {
        sent_[tag] = {arguments, files_.size()};
        job_["arguments"] = arguments;
        client_.send({{"tag", tag}, {"job", job_}});
    }

    std::optional<Finished> wait() override {
        const Json message = client_.receive();
        if (message.is_null()) return std::nullopt;
        if (message.contains("error")) throw std::runtime_error(message["error"].get<std::string>());
        Finished finished{message.at("tag"), {"crashed", message.value("lost", "")}};
        if (message.contains("outcome")) finished.outcome = read_outcome(message["outcome"]);
        const Sent sent = sent_.extract(finished.tag).mapped();
        if (finished.outcome.status != "invalid" || !lacked_files(sent, finished.outcome)) return finished;
        start(finished.tag, sent.arguments);
        return std::nullopt;
    }

private:
    /// Enough for a cluster that grows with its queue to see that there is work.
    static constexpr std::size_t usual_backlog = 1000;

    struct Sent {
        Words arguments;
        std::size_t files;
    };

    /// Only checking a point tells which files it names, and that is worth the time only once a worker has refused it.
    bool lacked_files(const Sent& sent, Outcome& outcome) {
        const std::size_t known = files_.size();
        try {
            const Outline outline(sent.arguments);
            files_.insert(outline.files.begin(), outline.files.end());
        } catch (const InputError& error) {
            outcome = invalid_outcome(error.what());
            return false;
        }
        if (files_.size() > known) client_.send({{"files", files_}});
        return files_.size() > sent.files;
    }

    DaskClient client_;
    std::size_t most_;
    Json job_;
    std::set<std::string> files_;
    std::map<std::size_t, Sent> sent_;
};

/// Once for each copy of the files.
void check_same_twinbed(const Json& job, const std::filesystem::path& root) {
    const std::filesystem::path stamp = root / (".checked-" + job.at("fingerprint").get<std::string>());
    if (std::filesystem::exists(stamp)) return;
    if (Outline(job.at("sample").get<Words>()).fingerprint() != job["fingerprint"])
        throw InputError("its twinbed has other models or shipped files than this one; install the same release there");
    std::ofstream(stamp) << "";
}

}  // namespace

std::unique_ptr<Runner> run_on_cluster(const Workers& workers, Terms terms, const Outline& outline,
                                       const Words& files) {
    return std::make_unique<ClusterRunner>(workers, std::move(terms), outline, files);
}

std::string run_for_cluster(const std::string& job) {
    const char* root = std::getenv(input_root_variable);
    if (!root) throw InputError("this command is for the workers of 'twinbed sweep --dask'");
    const Json given = Json::parse(job);
    check_same_twinbed(given, root);
    const TemporaryFolder scratch;
    const auto runner = run_here(scratch.path(), 1, {{given.at("seconds"), given.at("bytes")}, given.at("kept")});
    try {
        const Outcome outcome = runner->run_all({given.at("arguments").get<Words>()}, [] {}).front();
        return replace_all(dump(outcome_json(outcome)), root, "") + "\n";
    } catch (const Interrupted&) {
        throw std::runtime_error("the run was interrupted");
    }
}

}  // namespace twinbed::explore
