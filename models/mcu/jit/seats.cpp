#include "models/mcu/jit/translator.h"

namespace twinbed::mcu::jit {
namespace {

bool can_be_seated(int number) { return number != reg::zero && number < reg::sink; }

std::array<int, 3> operands_of(const Op& op) { return {op.rs1, op.rs2, op.rd}; }

}  // namespace

Translator::Seats Translator::usual_seats() {
    Seats seats;
    for (std::size_t index = 0; index < seats.size(); ++index) seats[index] = {residents[index].first, true};
    return seats;
}

/// A register of the host, or a place in the hart. That of x0 always holds 0.
asmjit::Operand Translator::x(int number) const {
    const auto* seat = std::ranges::find(seats_, number, &Seat::guest);
    if (seat != seats_.end()) return residents[seat - seats_.begin()].second;
    return home(number);
}

void Translator::write_back(std::size_t seat) {
    if (std::exchange(seats_[seat].is_dirty, false)) as_.mov(home(seats_[seat].guest), residents[seat].second);
}

void Translator::change_seats(const Seats& wanted) {
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
        if (seats_[seat].guest != wanted[seat].guest) write_back(seat);
    }
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
        if (seats_[seat].guest != wanted[seat].guest) as_.mov(residents[seat].second, home(wanted[seat].guest));
    }
    seats_ = wanted;
}

/// A block that mostly jumps back to itself gives the seats to the registers that it uses most.
void Translator::seat_for_loop() {
    std::array<int, reg::count> uses{};
    std::bitset<reg::count> is_written;
    for (const Op& op : usual_way_) {
        for (const int number : operands_of(op)) uses.at(number) += can_be_seated(number) ? 1 : 0;
        // What one turn hands to the next would wait for the memory.
        if (can_be_seated(op.rd) && uses.at(op.rd) > 1 && !is_written[op.rd]) uses.at(op.rd) += 2;
        is_written[op.rd] = true;
    }
    std::array unseated = uses;
    for (const Seat& seat : goal_) unseated.at(seat.guest) = 0;
    while (true) {
        Seat& idlest = *std::ranges::min_element(goal_, {}, [&](const Seat& seat) { return uses.at(seat.guest); });
        auto* busiest = std::ranges::max_element(unseated);
        if (std::exchange(*busiest, 0) <= uses.at(idlest.guest)) break;
        const auto number = static_cast<int>(busiest - unseated.begin());
        idlest = {number, is_written[number]};
    }
    change_seats(goal_);
}

/// How many instructions on from this one a register's value is next needed, on the usual way.
int Translator::next_read(int number) const {
    int distance = 0;
    for (const Op& op : usual_way_.subspan(op_ - block_.data() + 1)) {
        if (op.rs1 == number || op.rs2 == number) return distance;
        if (op.rd == number) return never;
        ++distance;
    }
    return std::ranges::count(goal_, number, &Seat::guest) > 0 ? distance : never;
}

/// Frees the seat whose register is needed last, if that is later than this one.
std::optional<std::size_t> Translator::vacate_for(int number, bool keeps_operands) {
    if (op_ >= std::to_address(usual_way_.end())) return std::nullopt;
    // To take a seat from the register that has to have it at the end costs a store and a load.
    constexpr int operands_that_pay = 6;
    int unseated = 0;
    for (const Op& op : usual_way_.subspan(op_ - block_.data())) {
        for (const int one : operands_of(op))
            unseated += can_be_seated(one) && std::ranges::count(goal_, one, &Seat::guest) == 0;
    }
    for (std::size_t seat = 0; seat < seats_.size(); ++seat)
        unseated -= seats_[seat].guest == goal_[seat].guest ? 0 : operands_that_pay;

    std::optional<std::size_t> best;
    int latest = next_read(number);
    for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
        const int guest = seats_[seat].guest;
        if (keeps_operands && std::ranges::count(operands_of(*op_), guest) > 0) continue;
        if (guest == goal_[seat].guest && unseated < operands_that_pay) continue;
        if (const int distance = next_read(guest); distance > latest)
            std::tie(best, latest) = std::pair(seat, distance);
    }
    if (best) write_back(*best);
    return best;
}

/// Before each instruction. The seat for its result changes hands only once that is there.
void Translator::seat_operands() {
    for (const int source : {op_->rs1, op_->rs2}) {
        if (!can_be_seated(source) || x(source).isReg() || source == op_->rd) continue;
        if (const std::optional<std::size_t> seat = vacate_for(source, true)) {
            as_.mov(residents[*seat].second, home(source));
            seats_[*seat] = {source, false};
        }
    }
    result_seat_.reset();
    if (!can_be_seated(op_->rd)) return;
    const auto* own = std::ranges::find(seats_, op_->rd, &Seat::guest);
    result_seat_ = own == seats_.end() ? vacate_for(op_->rd, false) : own - seats_.data();
}

/// Where to compute it.
x86::Gp Translator::result_place() const { return result_seat_ ? residents[*result_seat_].second : x86::Gp(x86::eax); }

void Translator::set_result(const asmjit::Operand& value) {
    if (op_->rd == reg::sink) return;
    if (result_seat_) seats_[*result_seat_] = {op_->rd, true};
    if (x(op_->rd) != value) as_.emit(Id::kIdMov, x(op_->rd), value);
}

}  // namespace twinbed::mcu::jit
