#include "tb/workloads/fio/log_writer.h"

#include <fmt/core.h>

namespace twinbed::fio {

LogWriter::LogWriter(const std::filesystem::path& path, const Job& job) : file_(path), job_(job) {
    file_.write("fio version 3 iolog\n");
    add_for_each_file("add");
    add_for_each_file("open");
}

void LogWriter::add(Time time, const Io& io) {
    constexpr std::array actions{"read", "write", "trim", "sync"};
    microseconds_ = time.ps / (1_us).ps;
    file_.write(fmt::format("{} {} {} {} {}\n", microseconds_, job_.files[io.file].name,
                            actions.at(static_cast<std::size_t>(io.kind)), io.offset, io.length));
}

void LogWriter::close() {
    add_for_each_file("close");
    file_.close();
}

void LogWriter::add_for_each_file(const char* action) {
    for (const File& file : job_.files) file_.write(fmt::format("{} {} {}\n", microseconds_, file.name, action));
}

}  // namespace twinbed::fio
