#include "compiler/inspect/report/Curves.h"

#include "compiler/inspect/report/Json.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace ingot::report {

static constexpr size_t MostPoints = 1000;

/// JSON has no word for a value that is not finite.
static json::Value toFigure(double Value) {
  return std::isfinite(Value) ? json::Value(Value) : nullptr;
}

namespace {

struct Point {
  uint64_t First = UINT64_MAX, Last = 0;
  double Least = INFINITY, Most = -INFINITY, Sum = 0;
  uint64_t Count = 0, Faults = 0;

  void merge(const Point &Other) {
    First = std::min(First, Other.First);
    Last = std::max(Last, Other.Last);
    Least = std::min(Least, Other.Least);
    Most = std::max(Most, Other.Most);
    Sum += Other.Sum;
    Count += Other.Count;
    Faults += Other.Faults;
  }
};

class Curve {
public:
  void add(uint64_t Step, double Value) {
    Latest = Value;
    Points[(Step - 1) >> Shift].merge(
        std::isfinite(Value) ? Point{Step, Step, Value, Value, Value, 1, 0}
                             : Point{.First = Step, .Last = Step, .Faults = 1});
    for (; Points.size() > MostPoints; ++Shift)
      for (const auto &[Place, Each] : std::exchange(Points, {}))
        Points[Place / 2].merge(Each);
  }

  json::Object describe(StringRef Name) const {
    json::Array Rows;
    for (const auto &[Place, Each] : Points)
      Rows.push_back({Each.First, Each.Last, toFigure(Each.Least),
                      toFigure(Each.Sum / static_cast<double>(Each.Count)),
                      toFigure(Each.Most), Each.Faults});
    return json::Object{{"name", Name.str()},
                        {"last", toFigure(Latest)},
                        {"points", std::move(Rows)}};
  }

private:
  /// Each covers 2 ** Shift steps.
  std::map<uint64_t, Point> Points;
  unsigned Shift = 0;
  double Latest = 0;
};

using Curves = std::map<std::string, Curve, std::less<>>;

} // namespace

/// \p Skipped is the one field that is no curve.
static void addFields(Curves &All, uint64_t Step, const json::Object &Fields,
                      StringRef Skipped) {
  for (const auto &[Name, Field] : Fields) {
    std::optional<double> Value = Field.getAsNumber();
    if (std::optional<bool> Flag = Field.getAsBoolean())
      Value = *Flag;
    if (StringRef(Name) != Skipped && (Value || Field.getAsNull()))
      All[Name.str()].add(Step, Value.value_or(NAN));
  }
}

static json::Array describe(const Curves &All) {
  json::Array Described;
  for (const auto &[Name, Each] : All)
    Described.push_back(Each.describe(Name));
  return Described;
}

json::Object describeCurves(StringRef Log) {
  Curves Train, Validation;
  uint64_t Steps = 0, Unread = 0;
  // A run that is under way may be amid its last line.
  for (StringRef Line : split(Log.take_front(Log.rfind('\n') + 1), '\n')) {
    if (Line.empty())
      continue;
    std::optional<json::Value> Read = expectedToOptional(parseJson(Line));
    const json::Object *Fields = Read ? Read->getAsObject() : nullptr;
    int64_t Step = Fields ? Fields->getInteger("step").value_or(0) : 0;
    if (Step < 1) {
      ++Unread;
      continue;
    }
    Steps = std::max<uint64_t>(Steps, Step);
    if (const json::Object *Scores = Fields->getObject("validation"))
      addFields(Validation, Step, *Scores, "samples");
    else
      addFields(Train, Step, *Fields, "step");
  }
  return json::Object{{"steps", Steps},
                      {"unread", Unread},
                      {"train", describe(Train)},
                      {"validation", describe(Validation)}};
}

} // namespace ingot::report
