// Rounds a float to a whole number in the same format: FLOOR, CEIL, TRUNC or NEAREST.
//
// The exponent gives a mask of the fraction bits after the binary point. An increment is added that
// carries out of those bits just when the magnitude must round up, and then they are cleared. The
// result always keeps the sign, so a small negative number can become -0.
module csa_float_to_integral #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::FLOOR,
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int MAGNITUDE_BITS = EXPONENT_BITS + FRACTION_BITS;
  localparam logic [EXPONENT_BITS-1:0] BIAS = (1 << (EXPONENT_BITS - 1)) - 1;
  localparam logic [MAGNITUDE_BITS-1:0] ONE = {BIAS, {FRACTION_BITS{1'b0}}};
  localparam logic [MAGNITUDE_BITS-1:0] HALF = {BIAS - 1'b1, {FRACTION_BITS{1'b0}}};
  localparam logic [MAGNITUDE_BITS-1:0] INFINITY = {{EXPONENT_BITS{1'b1}}, {FRACTION_BITS{1'b0}}};
  localparam logic [MAGNITUDE_BITS-1:0] QUIET_BIT = 1 << (FRACTION_BITS - 1);

  logic sign;
  logic [MAGNITUDE_BITS-1:0] magnitude;
  logic [EXPONENT_BITS-1:0] exponent, power;
  assign {sign, magnitude} = a;
  assign exponent = magnitude[MAGNITUDE_BITS-1:FRACTION_BITS];
  assign power = exponent - BIAS;

  // The mask is empty for a number that is too large to have bits after the point.
  logic [MAGNITUDE_BITS-1:0] mask, half_bit;
  assign mask = {{EXPONENT_BITS{1'b0}}, {FRACTION_BITS{1'b1}} >> power};
  assign half_bit = mask & ~(mask >> 1);

  // In [1, 2) the units bit is the hidden bit. The exponent's lowest bit stands in for it there,
  // since the bias is odd.
  logic is_odd;
  assign is_odd = (magnitude & (half_bit << 1)) != '0;

  // A magnitude below 1 has no units bit to carry into. It becomes 1 if `up_to_one`, or else 0.
  logic away_from_zero, up_to_one;
  logic [MAGNITUDE_BITS-1:0] increment;
  assign away_from_zero = sign ? OPERATION == csa_pkg::FLOOR : OPERATION == csa_pkg::CEIL;
  always_comb begin
    if (OPERATION == csa_pkg::NEAREST) begin
      // A half makes a tie carry, and a little less than a half does not.
      increment = is_odd ? half_bit : mask >> 1;
      up_to_one = magnitude > HALF;
    end else begin
      increment = away_from_zero ? mask : '0;
      up_to_one = away_from_zero && magnitude != '0;
    end
  end

  always_comb begin
    if (magnitude > INFINITY) result = {1'b0, INFINITY | QUIET_BIT};
    else if (exponent >= BIAS) result = {sign, (magnitude + increment) & ~mask};
    else if (up_to_one) result = {sign, ONE};
    else result = {sign, {MAGNITUDE_BITS{1'b0}}};
  end
endmodule
