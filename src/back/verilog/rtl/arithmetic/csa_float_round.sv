// Rounds a number to nearest, with ties to even, and packs it as an IEEE 754 float.
//
// The number is `significand * 2 ** (exponent - bias)`, with the binary point after the top bit of
// the significand. That bit must be set, unless the significand is zero or the exponent is at most
// 1. A number too large for the format becomes an infinity. `is_nan` overrides `is_infinite`, and
// both override the number.
module csa_float_round #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23,
    // The widths of `significand` and `exponent`.
    parameter int WIDTH = FRACTION_BITS + 3,
    parameter int EXPONENT_WIDTH = EXPONENT_BITS + 2,
    // Whether the exponent can be below 1, which takes a shifter.
    parameter logic MAY_UNDERFLOW = 1'b1
) (
    input  logic                                 sign,
    input  logic signed [EXPONENT_WIDTH-1:0]     exponent,
    input  logic [WIDTH-1:0]                     significand,
    input  logic                                 is_infinite,
    input  logic                                 is_nan,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  // Rounding needs the hidden bit, the fraction, a guard bit and a sticky bit.
  localparam int KEPT = FRACTION_BITS + 3;
  localparam int MAGNITUDE_BITS = EXPONENT_BITS + FRACTION_BITS;
  localparam logic signed [EXPONENT_WIDTH-1:0] MIN_EXPONENT = 1;
  localparam logic signed [EXPONENT_WIDTH-1:0] MAX_EXPONENT = (1 << EXPONENT_BITS) - 2;
  localparam logic [MAGNITUDE_BITS-1:0] INFINITY = {{EXPONENT_BITS{1'b1}}, {FRACTION_BITS{1'b0}}};
  localparam logic [MAGNITUDE_BITS-1:0] QUIET_BIT = 1 << (FRACTION_BITS - 1);

  logic [KEPT-1:0] kept;
  if (WIDTH >= KEPT) begin : g_shorten
    assign kept = {significand[WIDTH-1-:KEPT-1], significand[WIDTH-KEPT:0] != '0};
  end else begin : g_pad
    assign kept = {significand, {(KEPT - WIDTH) {1'b0}}};
  end

  // A number below the normal range is shifted right until its exponent is that of a subnormal.
  logic [KEPT-1:0] aligned;
  if (MAY_UNDERFLOW) begin : g_denormalize
    logic [EXPONENT_WIDTH-1:0] count;
    assign count = exponent < MIN_EXPONENT ? MIN_EXPONENT - exponent : '0;
    csa_sticky_shift #(.WIDTH(KEPT), .COUNT_BITS(EXPONENT_WIDTH)) u_shift (
        .value(kept), .count, .result(aligned)
    );
  end else begin : g_in_range
    assign aligned = kept;
  end

  logic hidden_bit, guard, sticky, round_up;
  logic [FRACTION_BITS-1:0] fraction;
  assign {hidden_bit, fraction, guard, sticky} = aligned;
  assign round_up = guard && (sticky || fraction[0]);

  // A carry out of the fraction raises the exponent. That also takes the largest subnormal to the
  // smallest normal number, and the largest finite number to infinity.
  logic [EXPONENT_BITS-1:0] exponent_field;
  logic [MAGNITUDE_BITS-1:0] magnitude;
  assign exponent_field = hidden_bit ? exponent[EXPONENT_BITS-1:0] : '0;
  assign magnitude = {exponent_field, fraction} + MAGNITUDE_BITS'(round_up);

  logic overflows;
  assign overflows = hidden_bit && exponent > MAX_EXPONENT;

  always_comb begin
    if (is_nan) result = {1'b0, INFINITY | QUIET_BIT};
    else if (is_infinite || overflows) result = {sign, INFINITY};
    else result = {sign, magnitude};
  end
endmodule
