"""Models laid out in the ways that defeat a simple selector, with model-labelled questions on each."""

from datetime import date

from tests.support.model_writer import ModelWriter

_TOWNS = "Ashford Brixton Camden Dalston Epsom Fulham Greenwich Harrow Ilford Kingston Lewisham Morden Norwood Oxted"
_HOLDERS = "Okafor Lindqvist Tanaka Moreau Castillo Novak Haddad Brennan Iyer Petrov Almeida Zhou Fischer Mbeki Rossi"


def _month_end(number):
    year, month = divmod(2025 * 12 + number, 12)
    return (date(year, month + 1, 1) - date(1899, 12, 31)).days


def buyout():
    """Panels side by side, labels far from column A, one label in several sections, and chains of plain links."""
    model = ModelWriter()
    model.text("Deal!F2", "Project Heron")
    model.text("Deal!F3", "($ in millions)")
    model.panel("Deal!F5", 3, """
        # Transaction
        ltm | LTM Adj. EBITDA
        entry | Purchase multiple
        tev | TEV | {ltm}*{entry}
        exitx | Exit multiple
        mincash | Min. cash
        taxrate | Tax rate
    """)  # fmt: skip
    model.panel("Deal!K5", 2, """
        # Sources
        s_tla | Term Loan A
        s_tlb | Term Loan B
        s_mezz | Sub. notes
        s_roll | Mgmt rollover
        s_eq | Sponsor equity | {uses}-SUM({s_tla:s_roll})
        sources | Total | SUM({s_tla:s_eq})
    """)  # fmt: skip
    model.panel("Deal!O5", 2, """
        # Uses
        u_eq | Purchase of equity
        u_refi | Refinance existing debt
        u_fin | Financing fees
        u_adv | Advisory fees
        uses | Total | SUM({u_eq:u_adv})
    """)  # fmt: skip
    years = ["FY23A", "FY24A", *(f"FY{year}E" for year in range(25, 35))]
    for sheet in ("Ops", "Debt", "Links", "Segments"):
        model.text(f"{sheet}!J4", *years)
    for place, town in enumerate(_TOWNS.split()):
        model.panel(f"Segments!F{6 + 9 * place}", 4, f"""
            # {town} division
            vol | Units shipped
            asp | ASP
            rev | Net sales | {{vol}}*{{asp}}
            mat | Materials
            lab | Direct labor
            contrib | Contribution | {{rev}}-{{mat}}-{{lab}}
        """, 12, f"{town}.")  # fmt: skip
    model.panel("Ops!F6", 4, """
        # INCOME STATEMENT
        rev | Net sales | {rev<}*(1+{growth})
        growth | % growth
        cogs | COGS
        pay | Personnel
        rent | Occupancy
        it | IT & telecom
        ebitda | EBITDA | {rev}-SUM({cogs:it})
        da | D&A
        int | Net interest | {l2}
        ebt | EBT | {ebitda}-{da}-{int}
        tax | Provision for taxes | {ebt}*{taxrate}
        ni | Net earnings | {ebt}-{tax}

        # BALANCE SHEET
        cash | Cash & equiv.
        ar | A/R | {rev}*{dso}/365
        inv | Inventories
        ppe | PP&E, net | {ppe<}+{capex}-{da}
        ap | AP
        eq | Stockholders' equity

        # DRIVERS
        dso | DSO
        dpo | DPO
        capex | Capital spending
    """, 12)  # fmt: skip
    for place, name in enumerate(
        ("Revolver", "Term Loan A", "Term Loan B", "Second lien", "Sub. notes", "Seller note")
    ):
        model.panel(f"Debt!F{6 + 9 * place}", 4, f"""
            # {name}
            open | Beginning balance | {{end<}}
            mand | Mandatory amort.
            sweep | Optional prepayment
            end | Ending balance | {{open}}-{{mand}}-{{sweep}}
            rate | Rate
            int | Interest | AVERAGE({{open}},{{end}})*{{rate}}
        """, 12, f"d{place}.")  # fmt: skip
    model.panel("Debt!F62", 4, """
        # Summary
        debt | Total borrowings | {d0.end}+{d1.end}+{d2.end}+{d3.end}+{d4.end}+{d5.end}
        allint | All tranches | {d0.int}+{d1.int}+{d2.int}+{d3.int}+{d4.int}+{d5.int}
    """, 12)  # fmt: skip
    model.panel("Links!F6", 4, "l1 | Feed 1 | {allint}\nl2 | Feed 2 | +{l1}", 12)
    model.panel("Returns!H4", 3, """
        # Exit
        xev | Exit TEV | {ebitda>}*{exitx}
        xnd | Less: net debt | {debt>}-{cash>}
        xeq | Equity proceeds | {xev}-{xnd}
        moic | MoM | {xeq}/{s_eq}
        irr | IRR | {moic}^(1/10)-1
    """)  # fmt: skip
    model.ask("How big is the equity cheque?", "s_eq")
    model.ask("What do total uses come to, and what is in them?", "uses u_eq u_refi u_fin u_adv")
    model.ask("staff costs in 2029", "pay@7")
    model.ask("How many days does it take us to get paid in FY27?", "dso@5")
    model.ask("What do customers owe us at the end of 2031?", "ar@9")
    model.ask("profit before tax for '28", "ebt@6")
    model.ask("How much of the TLB is left in 2030?", "d2.end@8")
    model.ask("cash sweep on the mezz in FY26", "d4.sweep@4")
    model.ask("What is leverage in 2027?", "debt@5 ebitda@5")
    model.ask("Interest cover in 2032E?", "ebitda@10 int@10")
    model.ask("Compare Fulham and Norwood turnover in 2033", "Fulham.rev@11 Norwood.rev@11")
    model.ask("Where does this come from?", "int@6 l2@6 l1@6 allint@6 d1.int@6 d5.int@6", "int@6")
    model.ask("How is the money multiple worked out?", "moic xeq s_eq")
    model.ask("What drives enterprise value at exit?", "xev ebitda@12 exitx")
    model.ask("capex in the final year", "capex@12")
    model.ask("Harrow's labour cost in the first forecast year", "Harrow.lab@3")
    model.ask("return on equity in FY30", "ni@8 eq@8")
    model.ask("Lewisham contribtuion 2026 vs 2034", "Lewisham.contrib@4 Lewisham.contrib@12")
    return model


def property_fund():
    """Look-alike sheets, monthly date headers, and a long schedule whose periods run down the rows."""
    model = ModelWriter()
    for place, town in enumerate(_TOWNS.split(), 1):
        model.text(f"P{place:02}x!B1", f"{town} Business Park")
        model.text(f"P{place:02}x!E3", *map(_month_end, range(1, 49)), format="mmm-yy")
        model.panel(f"P{place:02}x!B4", 3, """
            gpr | Gross potential rent
            vac | Vacancy loss
            egi | EGI | {gpr}-{vac}
            tax | Real estate taxes
            rm | R&M
            ins | Insurance
            noi | NOI | {egi}-SUM({tax:ins})
            ds | Debt service
        """, 48, f"{town}.")  # fmt: skip
        model.panel(
            f"P{place:02}x!B14", 1, "price | Acquisition price\nyear | Stabilised NOI | SUM({noi*})/4", 1, f"{town}."
        )
    model.panel("Loan!B2", 1, "amount | Loan amount\nrate | Coupon")
    model.text("Loan!E6", "Month", "Date")
    for month in range(1, 361):
        model.text(f"Loan!E{6 + month}", month)
        model.text(f"Loan!F{6 + month}", _month_end(month), format="d-mmm-yy")
    model.panel("Loan!G6", 1, """
        open | Opening | {close<}
        interest | Interest | {open}*{rate}/12
        principal | Principal
        close | Closing balance | {open}-{principal}
    """, 360, down=True)  # fmt: skip
    model.text("Annual!B3", "Year")
    for year in range(30):
        model.text(f"Annual!B{4 + year}", 2025 + year)
    model.panel("Annual!C3", 1, "calls | Capital calls\ndist | Distributions\nfee | Mgmt fee\nnav | NAV", 30, down=True)
    model.ask("What is still owed at month 240?", "close@240")
    model.ask("How much interest do we pay in March 2041?", "interest@195")
    model.ask("loan balance after 10 years", "close@120")
    model.ask("Principal in the last month?", "principal@360")
    model.ask("How is the interest in month 77 calculated?", "interest@77 open@77 rate")
    model.ask("principal in months 100 and 200", "principal@100 principal@200")
    model.ask("Kingston net operating income for Aug 2027", "Kingston.noi@32")
    model.ask("How much rent do we lose to empty space at Epsom in Feb-26?", "Epsom.vac@14")
    model.ask("What's the DSCR at Morden in June 2028?", "Morden.noi@42 Morden.ds@42")
    model.ask("What did we pay for Oxted and for Camden?", "Oxted.price Camden.price")
    model.ask("Going-in cap rate on Ilford?", "Ilford.price Ilford.year")
    model.ask("Dalston repairs in month 20", "Dalston.rm@20")
    model.ask("Greenwich property tax over Q3 2026", "Greenwich.tax@19 Greenwich.tax@20 Greenwich.tax@21")
    model.ask("Why is this so low?", "Brixton.noi@30 Brixton.egi@30 Brixton.tax@30 Brixton.ins@30", "Brixton.noi@30")
    model.ask("What is paid out to investors in 2046?", "dist@22")
    model.ask("net asset value in 2039 against 2049", "nav@15 nav@25")
    model.ask("Insurance in December 2026 here?", "Harrow.ins@24", "Harrow.gpr@1")
    return model


def cap_table():
    """Headers of two rows over holders, stacked rounds, and an exit table keyed by its amounts."""
    model, rounds = ModelWriter(), ("Seed", "Series A", "Series B", "Series C", "Series D")
    holders = [
        f"{name} {kind}" for kind in ("Ventures", "Family Trust", "Capital", "Holdings") for name in _HOLDERS.split()
    ]
    for place, name in enumerate(rounds):
        column = "DHLPT"[place]
        model.text(f"'Cap table'!{column}3", name)
        lines = "cash | Invested\nshares | Shares | {cash}/{pps}\nstake | % FD | {shares}/{total}"
        model.panel(f"'Cap table'!{column}4", 1, lines, len(holders), f"r{place}.", down=True)
        model.panel(f"Rounds!J{3 + 8 * place}", 2, f"""
            # {name}
            pre | Pre-money
            new | New money | SUM({{cash*}})
            post | Post-money | {{pre}}+{{new}}
            pool | ESOP top-up
            total | FD shares
            pps | PPS | {{pre}}/{{total}}
        """, 1, f"r{place}.")  # fmt: skip
    for row, name in enumerate(holders, 5):
        model.text(f"'Cap table'!B{row}", name)
    model.text("Exit!C5", "Exit value")
    for step in range(1, 81):
        model.text(f"Exit!C{5 + step}", 5_000_000 * step, format="#,##0")
    lines = "\n".join(f"x{place} | {name} proceeds" for place, name in enumerate((*rounds, "Common")))
    model.panel("Exit!D5", 1, lines, 80, down=True)
    model.ask("What does Haddad Capital own after the Series B?", "r2.stake@37")
    model.ask("How much did Zhou Holdings put in at series a?", "r1.cash@57")
    model.ask("price per share in the C round", "r3.pps")
    model.ask("What is the company worth after the seed?", "r0.post")
    model.ask("How much is the option pool increased by at Series D?", "r4.pool")
    model.ask("How far is Moreau Ventures diluted from Seed to Series D?", "r0.stake@4 r4.stake@4")
    model.ask("What does common get in a $250m sale?", "x5@50")
    model.ask("Series B payout at an exit of 85,000,000", "x2@17")
    model.ask("How did we get this?", "r3.shares@20 r3.cash@20 r3.pps", "r3.shares@20")
    model.ask("Step-up from the Series A post-money to the Series B pre-money?", "r1.post r2.pre")
    return model


def subsidiaries():
    """Quarters under a row of years, on sheets in other languages that differ only by name."""
    model = ModelWriter()
    labels = {
        "España": ("Ingresos", "Coste de ventas", "Gastos de personal", "Amortización", "Beneficio neto"),
        "日本": ("売上高", "売上原価", "人件費", "減価償却費", "当期純利益"),
        **dict.fromkeys(_TOWNS.split(), ("Turnover", "Cost of sales", "Wages", "Depn", "PAT")),
    }
    for sheet, names in labels.items():
        model.text(f"{sheet}!C2", *(None if quarter else year for year in range(2024, 2032) for quarter in range(4)))
        model.text(f"{sheet}!C3", *["Q1", "Q2", "Q3", "Q4"] * 8)
        lines = "\n".join(
            f"{key} | {name}" for key, name in zip(("rev", "cos", "pay", "dep", "net"), names, strict=True)
        )
        model.panel(f"{sheet}!A4", 2, lines, 32, f"{sheet}.")
    model.ask("¿Cuál es la amortizacion en Q2 2027?", "España.dep@14")
    model.ask("日本の2029年Q3の人件費はいくらですか", "日本.pay@23")
    model.ask("Japan's revenue on 日本 in the first quarter of 2026", "日本.rev@9")
    model.ask("Camden's bottom line in 3Q28", "Camden.net@19")
    model.ask("gross margin at Epsom in Q4 2030", "Epsom.rev@28 Epsom.cos@28")
    model.ask("Oxted depreciation for the whole of 2025", "Oxted.dep@5 Oxted.dep@6 Oxted.dep@7 Oxted.dep@8")
    model.ask("Payroll in Q1 2031: Harrow, Ilford and Morden", "Harrow.pay@29 Ilford.pay@29 Morden.pay@29")
    return model


HARD_MODELS = (buyout, property_fund, cap_table, subsidiaries)
