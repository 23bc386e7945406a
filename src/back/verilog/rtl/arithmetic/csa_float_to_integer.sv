// Converts a float to an integer, rounding towards zero.
//
// The significand starts at the top of the integer, and is shifted right to its place. `fits` is
// low for a NaN, and for a number whose whole part the integer cannot hold.
module csa_float_to_integer #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23,
    // A power of two.
    parameter int WIDTH = 32,
    parameter logic SIGNED = 1'b1
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    output logic [WIDTH-1:0]                     result,
    output logic                                 fits
);
  localparam int PRECISION = FRACTION_BITS + 1;
  localparam int COUNT_BITS = $clog2(WIDTH);
  localparam logic [EXPONENT_BITS-1:0] BIAS = (1 << (EXPONENT_BITS - 1)) - 1;
  // The exponent of a number whose leading one is the top bit of the integer.
  localparam logic [EXPONENT_BITS-1:0] TOP_EXPONENT = BIAS + EXPONENT_BITS'(WIDTH - 1);
  localparam logic [WIDTH-1:0] TOP_BIT = {1'b1, {(WIDTH - 1) {1'b0}}};

  logic sign;
  logic [EXPONENT_BITS-1:0] exponent;
  logic [FRACTION_BITS-1:0] fraction;
  assign {sign, exponent, fraction} = a;

  logic [WIDTH-1:0] significand;
  if (WIDTH > PRECISION) begin : g_pad
    assign significand = {1'b1, fraction, {(WIDTH - PRECISION) {1'b0}}};
  end else begin : g_shorten
    logic [PRECISION-WIDTH-1:0] unused_lower_bits;
    assign {significand, unused_lower_bits} = {1'b1, fraction};
  end

  logic below_one;
  logic [COUNT_BITS-1:0] count;
  logic [WIDTH-1:0] magnitude;
  assign below_one = exponent < BIAS;
  assign count = TOP_EXPONENT[COUNT_BITS-1:0] - exponent[COUNT_BITS-1:0];
  assign magnitude = below_one ? '0 : significand >> count;
  assign result = SIGNED && sign ? -magnitude : magnitude;

  // Infinities and NaNs have the largest exponent, so the first test rejects them too.
  always_comb begin
    if (exponent > TOP_EXPONENT) fits = 1'b0;
    else if (SIGNED) fits = exponent != TOP_EXPONENT || (sign && significand == TOP_BIT);
    else fits = !sign || below_one;
  end
endmodule
