#include <csignal>
#include <cstdio>
#include <random>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/core/text.h"
#include "tb/bridge/control/client.h"
#include "tb/os/process.h"
#include "tb/os/temporary_folder.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

/// A child that gets SIGTERM when this process ends. Returns 0 in the child.
pid_t fork_dependant() {
    const pid_t child = fork();
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (child == 0) prctl(PR_SET_PDEATHSIG, SIGTERM);
    return child;
}

std::string read_line(int file) {
    std::string line;
    for (char letter = 0; letter != '\n' && read(file, &letter, 1) == 1;) line += letter;
    return line;
}

/// `twinbed serve` in a child process, on a free port of loopback and with a token of its own.
class PrivateTwin {
public:
    explicit PrivateTwin(RunOptions options) {
        if (options.scenario.empty()) options.scenario = "aocl-host";
        std::random_device random;
        token = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
        setenv("TWINBED_TOKEN", token.c_str(), 1);
        std::array<int, 2> messages{};
        if (pipe2(messages.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
        child_ = fork_dependant();
        if (child_ == 0) serve(options, messages[1]);
        close(messages[1]);
        constexpr std::string_view ready = "listening on ";
        std::string line;
        while (!(line = read_line(messages[0])).empty() && !line.starts_with(ready)) say(line);
        if (!line.empty()) address = trim(line.substr(ready.size()));
        relay_ = std::jthread([file = messages[0]] {
            for (std::string more; !(more = read_line(file)).empty();) say(more);
        });
    }

    /// Returns its exit status.
    int stop() const {
        const auto bytes = [](std::string_view text) {
            return std::span(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
        };
        try {
            if (address.empty()) return exit_status_of(child_);
            control::Client client(net::Address::parse(address), std::chrono::seconds(10));
            client.call({.operation = control::Operation::hello}, bytes(token));
            client.call({.operation = control::Operation::command}, bytes(R"({"do": "stop"})"));
        } catch (const control::PeerError&) {
            kill(child_, SIGTERM);
        }
        return exit_status_of(child_);
    }

    std::string address;  ///< empty if it has not started, and has said why
    std::string token;

private:
    [[noreturn]] static void serve(const RunOptions& options, int messages) {
        setsid();  // Ctrl-C is for the host program, after which the twin still reports
        dup2(messages, STDERR_FILENO);
        int status = exit_status::failed;
        try {
            ServeOptions serving;
            serving.listen = "127.0.0.1:0";
            status = serve_command(options, serving);
        } catch (const std::exception& error) {
            status = complain(error);
        }
        _exit(status);
    }

    pid_t child_ = 0;
    std::jthread relay_;
};

void point_at_icd() {
    const std::filesystem::path bin = own_program().parent_path();
    const std::filesystem::path icd = bin.parent_path() / "opencl";
    if (!std::filesystem::exists(icd / "libtwinbed_opencl.so"))
        throw InputError(
            "the OpenCL driver has not been built; in a checkout, tools/run opencl PROGRAM installs and builds all it "
            "needs, and tools/package makes packages that have it");
    prepend_to_variable("PATH", bin, "/usr/bin:/bin");
    // An installed twinbed.icd cannot know where it lies, so it names the library without a folder.
    prepend_to_variable("LD_LIBRARY_PATH", icd);
    setenv("OCL_ICD_VENDORS", icd.c_str(), 1);
}

[[noreturn]] void become_host(const std::vector<std::string>& program, bool keep_output_clear) {
    if (keep_output_clear) dup2(STDERR_FILENO, STDOUT_FILENO);
    say(fmt::format("twinbed: cannot run '{}': {}; give its path, such as ./host\n", program[0], become(program)));
    _exit(exit_status::bad_input);
}

}  // namespace

int opencl_command(const RunOptions& options, std::vector<std::string> program) {
    if (!program.empty() && program[0] == "--") program.erase(program.begin());
    if (program.empty()) throw InputError("name the program to run, as in: twinbed opencl ./host");
    if (program[0].starts_with('-')) throw InputError("'" + program[0] + "' is not known here; see --help");
    point_at_icd();
    PrivateTwin twin(options);
    if (twin.address.empty()) return twin.stop();
    setenv("TWINBED_SERVER", twin.address.c_str(), 1);
    static_cast<void>(std::signal(SIGINT, SIG_IGN));
    const pid_t host = fork_dependant();
    if (host == 0) become_host(program, options.json);
    const int host_status = exit_status_of(host);
    const int twin_status = twin.stop();
    if (host_status != 0) say(fmt::format("twinbed: {} ended with status {}\n", program[0], host_status));
    return host_status != 0 ? host_status : twin_status;
}

int lend_twin_command(RunOptions options) {
    const TemporaryFolder folder;
    options.out = folder.path();
    setsid();
    // Nobody has asked for a summary.
    const int icd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    PrivateTwin twin(options);
    dprintf(icd, "%s %s\n", twin.address.c_str(), twin.token.c_str());
    if (!twin.address.empty()) read_line(STDIN_FILENO);
    return twin.stop();
}

}  // namespace twinbed
