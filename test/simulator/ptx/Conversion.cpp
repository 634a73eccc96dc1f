/// \file
/// The cvt instruction.

#include "test/simulator/ptx/Numbers.h"

#include <limits>

namespace ingot::ptx {
namespace {

template <typename To, typename From>
To cast(From A) {
  return To(A);
}

template <typename To, typename From>
To clamp(From A) {
  using Limits = std::numeric_limits<To>;
  return std::cmp_less(A, Limits::min())      ? Limits::min()
         : std::cmp_greater(A, Limits::max()) ? Limits::max()
                                              : To(A);
}

/// Stands for a 16-bit float among template arguments.
template <int Fraction>
struct Short {
  static constexpr ShortFormat Format{Fraction};
};

template <typename T>
double read(const Instruction *I, uint64_t Bits) {
  if constexpr (std::is_class_v<T>)
    return T::Format.widen(Bits, false);
  else
    return flushIf(I->Flush, fromBits<T>(Bits));
}

template <typename T>
uint64_t write(const Instruction *I, double Value) {
  if constexpr (std::is_class_v<T>) {
    return T::Format.narrow(saturateIf(I->Saturate, Value), I->Round, false);
  } else if constexpr (std::is_floating_point_v<T>) {
    return resultBits(saturateIf(I->Saturate, flushIf(I->Flush, T(Value))));
  } else {
    using Limits = std::numeric_limits<T>;
    return toBits(Value <= double(Limits::min())   ? Limits::min()
                  : Value >= double(Limits::max()) ? Limits::max()
                                                   : T(Value));
  }
}

/// For a source that a double holds exactly, to a 16-bit float or a wider one.
template <typename To, typename From>
const Instruction *convert(const Instruction *I, uint64_t *R, Thread &) {
  R[I->Op[0]] = write<To>(I, read<From>(I, R[I->Op[1]]));
  return I + 1;
}

template <typename To, typename From>
const Instruction *convertWhole(const Instruction *I, uint64_t *R, Thread &) {
  double Value = roundToInteger(read<From>(I, R[I->Op[1]]), I->Round);
  if constexpr (std::is_integral_v<To>) {
    if (std::isnan(Value)) {
      // Zero, unless either type has 64 bits: then the top bit alone.
      bool IsWide = sizeof(To) == 8 || std::is_same_v<From, double>;
      R[I->Op[0]] = toBits(To(uint64_t(IsWide) << (8 * sizeof(To) - 1)));
      return I + 1;
    }
  }
  R[I->Op[0]] = write<To>(I, Value);
  return I + 1;
}

template <typename To>
const Instruction *convertPair(const Instruction *I, uint64_t *R, Thread &) {
  R[I->Op[0]] = write<To>(I, read<float>(I, R[I->Op[1]])) << 16 |
                write<To>(I, read<float>(I, R[I->Op[2]]));
  return I + 1;
}

template <typename Chooser>
Handler forFloat(Type T, Chooser Choose) {
  if (T == F32)
    return Choose(float());
  if (T == F64)
    return Choose(double());
  return T == F16 ? Choose(Short<10>()) : Choose(Short<7>());
}

Handler betweenIntegers(Statement &S, Type ToType, Type FromType) {
  return S.forInteger(ToType, [&]<typename To>(To) {
    return S.forInteger(FromType, [&]<typename From>(From) -> Handler {
      return S.Result.Saturate ? apply<clamp<To, From>> : apply<cast<To, From>>;
    });
  });
}

Handler fromInteger(Statement &S, Type ToType, Type FromType) {
  S.require(takeRounding(S));
  // Going through a double would round twice.
  S.require(ToType.Kind != Type::Class::BFloat || FromType.Bits < 64);
  return forFloat(ToType, [&]<typename To>(To) {
    return S.forInteger(FromType, [&]<typename From>(From) -> Handler {
      if constexpr (std::is_class_v<To>)
        return convert<To, From>;
      else
        return floatHandler<cast<To, From>>(S.Result);
    });
  });
}

Handler toWholeNumber(Statement &S, Type ToType, Type FromType) {
  S.require(!ToType.isFloat() || ToType == FromType);
  return forFloat(FromType, [&]<typename From>(From) -> Handler {
    if (ToType.isFloat())
      return convertWhole<From, From>;
    return S.forInteger(ToType, []<typename To>(To) -> Handler {
      return convertWhole<To, From>;
    });
  });
}

Handler betweenFloats(Statement &S, Type ToType, Type FromType) {
  bool Rounds = takeRounding(S);
  S.require(ToType.isFloat() && (Rounds || ToType.Bits >= FromType.Bits));
  if (ToType == F32 && FromType == F64)
    return floatHandler<cast<float, double>>(S.Result);
  return forFloat(ToType, [&]<typename To>(To) {
    return forFloat(FromType, []<typename From>(From) -> Handler {
      return convert<To, From>;
    });
  });
}

} // namespace

Handler decodeConversion(Statement &S) {
  if (!S.is("cvt"))
    return nullptr;
  Type To = S.takeType(), From = S.takeType();
  S.require((To.isFloat() || To.isNumericInteger()) && !From.Packed &&
            (From.isFloat() || From.isNumericInteger()));
  if (To.Packed) {
    S.require(From == F32 && takeRounding(S));
    S.bind(To, {From, From});
    return To.Kind == Type::Class::Float ? convertPair<Short<10>>
                                         : convertPair<Short<7>>;
  }
  S.bind(To, {From});
  S.Result.Saturate = S.take("sat");
  S.Result.Flush = (To == F32 || From == F32) && S.take("ftz");
  if (!From.isFloat())
    return To.isFloat() ? fromInteger(S, To, From)
                        : betweenIntegers(S, To, From);
  std::optional<unsigned> Whole = S.takeOneOf({"rni", "rzi", "rmi", "rpi"});
  if (!Whole)
    return betweenFloats(S, To, From);
  S.Result.Round = Rounding(*Whole);
  return toWholeNumber(S, To, From);
}

} // namespace ingot::ptx
