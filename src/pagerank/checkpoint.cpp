#include "valuerank/pagerank/checkpoint.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "pagerank/kept.hpp"
#include "pagerank/work_meter.hpp"

namespace valuerank {
namespace {

bool is_known(double entry) { return entry != 0 && std::isfinite(entry); }

}  // namespace

Checkpoint::Checkpoint(const Communicator& communicator, Index owned, Vectors earlier)
    : communicator_(communicator), owned_(owned), frame_{owned} {
  for (auto& [name, entries] : earlier) {
    const Count known = std::ranges::count_if(entries, is_known);
    earlier_[name] = {std::move(entries), known};
  }
}

std::set<std::string> Checkpoint::names() const {
  std::set<std::string> names;
  for (const auto& named : earlier_) names.insert(named.first);
  for (const auto& named : settled_) names.insert(named.first);
  for (const Kept* kept : kept_) names.insert(kept->name_);
  return names;
}

Buffer<double> Checkpoint::collect(const std::string& name) const {
  std::vector<const Kept*> parts;  // From the innermost correction outward.
  std::copy_if(kept_.rbegin(), kept_.rend(), std::back_inserter(parts),
               [&](const Kept* kept) { return kept->name_ == name; });
  const Frame frame = parts.empty() ? Frame{owned_} : parts.back()->frame_;
  Buffer<double> entries;
  communicator_.agree([&] { entries.assign(frame.length, 0); });
  for (const Kept* part : parts) part->contribute(entries);
  if (frame.states) {
    communicator_.agree([&] {
      const Buffer<double> own = std::exchange(entries, Buffer<double>(owned_, 0));
      for (Index k = 0; k < frame.length; ++k) {
        if (frame.state_of(k) >= 0) entries[frame.state_of(k)] = own[k];
      }
    });
  }
  const auto fill_gaps = [&](std::span<const double> older) {
    for (std::size_t i = 0; i < older.size(); ++i) {
      if (!is_known(entries[i])) entries[i] = older[i];
    }
  };
  if (const auto found = settled_.find(name); found != settled_.end()) fill_gaps(found->second);
  if (const auto found = earlier_.find(name); found != earlier_.end())
    fill_gaps(found->second.entries);
  return entries;
}

bool Checkpoint::fits(std::size_t length) const {
  return frame_.length >= 0 && !communicator_.any(std::cmp_not_equal(length, frame_.length));
}

// Each entry is taken once, since a later solve of that name is for another system.
bool Checkpoint::take_earlier(const std::string& name, const Frame& frame, std::span<double> x) {
  const auto found = earlier_.find(name);
  if (found == earlier_.end()) return false;
  auto& [entries, left] = found->second;
  const Count before = left;
  for (Index k = 0; k < frame.length && left > 0; ++k) {
    const Index state = frame.state_of(k);
    if (state < 0 || !is_known(entries[state])) continue;
    x[k] = std::exchange(entries[state], 0);
    --left;
  }
  const bool taken = communicator_.any(left < before);
  if (!communicator_.any(left > 0)) earlier_.erase(found);
  return taken;
}

void Checkpoint::settle(const std::string& name, const Frame& frame, std::span<const double> x) {
  Buffer<double>& entries = settled_[name];
  communicator_.agree([&] { entries.resize(owned_, 0); });
  for (Index k = 0; k < frame.length; ++k) {
    if (frame.state_of(k) >= 0 && is_known(x[k])) entries[frame.state_of(k)] = x[k];
  }
}

void attend_to(Checkpoint& checkpoint, double passes) {
  // Asking costs a reduction, which the many short rounds of some methods should not each pay.
  constexpr double passes_between_questions = 1.0 / 16;
  checkpoint.passes_unasked_ += passes;
  if (checkpoint.passes_unasked_ < passes_between_questions) return;
  checkpoint.passes_unasked_ = 0;
  if (const Checkpoint::Call call = checkpoint.call(); call != Checkpoint::Call::none)
    checkpoint.answer(call);
}

}  // namespace valuerank
