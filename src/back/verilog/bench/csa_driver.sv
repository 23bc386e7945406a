// Drives the top module of one phase: configures it, clocks it, serves its memory ports, and finds
// the cycle in which its turn ends. The phase has no clock between its turns.
module csa_driver #(
    parameter int OPERATORS = 1,
    parameter int ROUTES = 1,
    parameter int WORDS = 1,
    parameter int PORTS = 1,
    parameter logic [PORTS-1:0] IS_ATOMIC = 0,
    parameter logic [PORTS-1:0] IS_PRINT = 0,
    // The number of words that are written into scratchpads.
    parameter int FILLS = 0,
    parameter logic [63:0] CONFIGURED_AT = 0,
    parameter logic [63:0] DRAIN_CYCLES = 0,
    // The file of the phase's tables, which follow each other as the names below say.
    parameter string TABLES = ""
) (
    output logic                             clock,
    output logic                             reset,
    output logic [            OPERATORS-1:0] operator_enable,
    output logic [               ROUTES-1:0] route_enable,
    output logic [                     63:0] words              [WORDS],
    output logic                             fill,
    output logic [                     31:0] fill_scratchpad,
    output logic [                     31:0] fill_index,
    output logic [                     63:0] fill_data,
    input  logic                             request_valid      [PORTS],
    input  logic [csa_pkg::ADDRESS_BITS-1:0] request_address    [PORTS],
    input  logic [                      7:0] request_write_bytes[PORTS],
    input  logic [                     63:0] request_data       [PORTS],
    output logic [                     63:0] reply_data         [PORTS],
    input  logic [            OPERATORS-1:0] fired,
    input  logic [            OPERATORS-1:0] halted,
    input  logic [            OPERATORS-1:0] at_rest,
    input  logic                             still,
    output logic [                     31:0] fault_select,
    input  csa_pkg::fault_t                  fault,
    input  logic [                    191:0] fault_operands
);
  localparam int ENABLES = OPERATORS + ROUTES;

  // For each operator and then each route, the cycle of the configuration in which it is enabled.
  localparam int ENABLE_CYCLES = 0;
  // For each word, its number in the stimulus.
  localparam int WORD_NUMBERS = ENABLE_CYCLES + ENABLES;
  // For each port, its operator.
  localparam int PORT_OPERATORS = WORD_NUMBERS + WORDS;
  // For each fill, a scratchpad, an index and a word.
  localparam int FILL_ROWS = PORT_OPERATORS + PORTS;

  logic [63:0] tables[FILL_ROWS+3*FILLS];
  initial $readmemh(TABLES, tables);

  // The tasks below set these, and the design gets them through registers. Verilator 5.006 does
  // not update logic that reads what a task has written.
  logic next_reset, next_fill;
  logic [ENABLES-1:0] next_enable;
  logic [64*WORDS-1:0] next_words;
  logic [127:0] next_fill_row;
  always_ff @(posedge clock) begin
    {reset, fill} <= {next_reset, next_fill};
    {route_enable, operator_enable} <= next_enable;
    {fill_scratchpad, fill_index, fill_data} <= next_fill_row;
  end
  for (genvar i = 0; i < WORDS; i++) begin : word
    always_ff @(posedge clock) words[i] <= next_words[64*i+:64];
  end

  // These change between two edges of the clock, so their registers have a strobe of their own.
  logic strobe;
  logic [63:0] next_reply[PORTS];
  logic [31:0] next_fault_select;
  always_ff @(posedge strobe) fault_select <= next_fault_select;
  for (genvar i = 0; i < PORTS; i++) begin : port
    always_ff @(posedge strobe) reply_data[i] <= next_reply[i];
  end

  // The cycles since the configuration started to stream in.
  logic [63:0] elapsed;
  logic [OPERATORS-1:0] reported;
  // The cycle in which the drain after a fault ends.
  logic [63:0] deadline;

  task automatic tick();
    #1 clock = 1;
    #1 clock = 0;
  endtask

  task automatic settle();
    #1 strobe = 1;
    #1 strobe = 0;
  endtask

  function automatic void schedule_enables();
    for (int i = 0; i < ENABLES; i++) next_enable[i] = tables[ENABLE_CYCLES+i] <= elapsed;
  endfunction

  // These ticks take no cycles of the run, since the enables wait for the configuration's time.
  task automatic configure();
    clock = 0;
    strobe = 0;
    next_reset = 1;
    next_fill = 0;
    next_enable = 0;
    for (int i = 0; i < WORDS; i++) begin
      next_words[64*i+:64] = csa_host_pkg::read_word(32'(tables[WORD_NUMBERS+i]));
    end
    tick();
    for (int row = FILL_ROWS; row < FILL_ROWS + 3 * FILLS; row += 3) begin
      next_fill = 1;
      next_fill_row = {32'(tables[row]), 32'(tables[row+1]), tables[row+2]};
      tick();
    end
    next_fill = 0;
    next_reset = 0;
    elapsed = 0;
    schedule_enables();
    tick();
  endtask

  // The accesses of one cycle take effect in the order of their ports.
  task automatic serve_ports();
    for (int i = 0; i < PORTS; i++) begin
      if (request_valid[i]) begin
        next_reply[i] = csa_host_pkg::read_memory(64'(request_address[i]));
        // The design computes an atomic's new value from the reply.
        if (IS_ATOMIC[i]) settle();
        if (request_write_bytes[i] != 0) begin
          csa_host_pkg::write_memory(64'(request_address[i]), request_write_bytes[i],
                                     request_data[i]);
        end
        if (IS_PRINT[i]) $display("log %0d %0h", tables[PORT_OPERATORS+i], request_data[i]);
      end
    end
    settle();
  endtask

  task automatic report_faults();
    if (reported == 0) deadline = csa_host_pkg::cycle + 1 + DRAIN_CYCLES;
    for (int i = 0; i < OPERATORS; i++) begin
      if (halted[i] && !reported[i]) begin
        next_fault_select = i;
        settle();
        $display("fault %0d %0d %0d %0h %0h %0h", i, csa_host_pkg::cycle, fault,
                 fault_operands[63:0], fault_operands[127:64], fault_operands[191:128]);
      end
    end
    reported = halted;
  endtask

  function automatic bit is_over();
    bit is_still = still && halted == reported && elapsed + 1 > CONFIGURED_AT;
    return is_still || csa_host_pkg::cycle == deadline;
  endfunction

  // Runs the phase until it drains. If it does not, that ends the run.
  task automatic run_turn();
    reported = 0;
    deadline = '1;
    configure();
    while (!is_over() && csa_host_pkg::cycle < csa_host_pkg::max_cycles) begin
      if (halted != reported) report_faults();
      serve_ports();
      csa_host_pkg::firings += 64'($countones(fired));
      csa_host_pkg::count_cycle();
      elapsed++;
      if (elapsed <= CONFIGURED_AT) schedule_enables();
      tick();
    end

    if (!is_over()) begin
      csa_host_pkg::end_run("paused");
    end else if (reported != 0) begin
      csa_host_pkg::end_run("halted");
    end else if (!(&at_rest)) begin
      for (int i = 0; i < OPERATORS; i++) begin
        if (!at_rest[i]) $display("unfinished %0d", i);
      end
      csa_host_pkg::end_run("deadlock");
    end
  endtask
endmodule
